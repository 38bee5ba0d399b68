// The destructor of the Python package's DLPack capsules. One written in Python could not run while an
// exception is pending, or at exit.
#include <dlpack/dlpack.h>

extern "C" {

// The interpreter supplies these, where there is one.
[[gnu::weak, gnu::visibility("default")]] int PyCapsule_IsValid(void* capsule, const char* name);
[[gnu::weak, gnu::visibility("default")]] void* PyCapsule_GetPointer(void* capsule, const char* name);

// A consumer that takes the tensor renames the capsule.
[[gnu::visibility("default")]] void j2kcuda_python_delete_capsule(void* capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor") == 0) return;
  auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
  tensor->deleter(tensor);
}
}
