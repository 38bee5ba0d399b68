// A kernel that does nothing. It is compiled as all the others are, so a device that can load it can run
// them.
namespace j2kcuda {

__global__ void probe() {}

const void* probe_kernel() { return reinterpret_cast<const void*>(probe); }

}  // namespace j2kcuda
