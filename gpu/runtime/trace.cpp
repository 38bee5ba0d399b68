#include "runtime/trace.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace j2kcuda {
namespace {

nvtxDomainHandle_t domain() {
  static const nvtxDomainHandle_t handle = nvtxDomainCreateA("j2kcuda");
  return handle;
}

}  // namespace

TraceRange::TraceRange(const char* name) {
  const nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message = {.ascii = name}};
  nvtxDomainRangePushEx(domain(), &attributes);
}

TraceRange::~TraceRange() { nvtxDomainRangePop(domain()); }

}  // namespace j2kcuda

#else

j2kcuda::TraceRange::TraceRange(const char*) {}
j2kcuda::TraceRange::~TraceRange() = default;

#endif
