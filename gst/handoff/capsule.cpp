// The Python package's DLPack capsules. A destructor written in Python could not run while an exception is
// pending, or at exit.
#include <dlpack/dlpack.h>

namespace {

// DLManagedTensorVersioned, which older headers lack. NumPy makes a read-only array of any other.
struct VersionedTensor {
  uint32_t version[2];
  DLManagedTensor* plain;
  void (*deleter)(VersionedTensor*);
  uint64_t flags;
  DLTensor tensor;
};

}  // namespace

extern "C" {

// The interpreter supplies these, where there is one.
[[gnu::weak, gnu::visibility("default")]] int PyCapsule_IsValid(void* capsule, const char* name);
[[gnu::weak, gnu::visibility("default")]] void* PyCapsule_GetPointer(void* capsule, const char* name);

[[gnu::visibility("default")]] void* j2kcuda_python_add_version(DLManagedTensor* plain) {
  const auto deleter = [](VersionedTensor* self) {
    self->plain->deleter(self->plain);
    delete self;
  };
  return new VersionedTensor{{1, 0}, plain, deleter, 0, plain->dl_tensor};
}

// A consumer that takes the tensor renames the capsule.
[[gnu::visibility("default")]] void j2kcuda_python_delete_capsule(void* capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor") != 0) {
    auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
    tensor->deleter(tensor);
  } else if (PyCapsule_IsValid(capsule, "dltensor_versioned") != 0) {
    auto* tensor = static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
    tensor->deleter(tensor);
  }
}
}
