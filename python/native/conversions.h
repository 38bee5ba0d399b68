// Python's objects as the arrays' calls take them, and their results as Python's.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <deque>

#include "arrays/array.h"
#include "arrays/source.h"

namespace j2kcuda::python {

namespace nb = nanobind;

// A str is a path, and anything else has the buffer protocol. It must be destroyed with the GIL held.
class Origins {
 public:
  explicit Origins(const nb::list& sources) {
    for (const nb::handle source : sources) {
      if (nb::isinstance<nb::str>(source)) {
        PyObject* name = nullptr;
        if (PyUnicode_FSConverter(source.ptr(), static_cast<void*>(&name)) == 0) throw nb::python_error();
        all.emplace_back(std::filesystem::path(nb::steal<nb::bytes>(name).c_str()));
      } else {
        Py_buffer& view = buffers_.emplace_back().view;
        if (PyObject_GetBuffer(source.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
        all.emplace_back(Bytes(static_cast<const uint8_t*>(view.buf), view.len));
      }
    }
  }

  std::vector<arrays::Origin> all;

 private:
  struct Buffer {
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { PyBuffer_Release(&view); }

    Py_buffer view{};
  };
  std::deque<Buffer> buffers_;
};

// Others' arrays, all on one device. It must be destroyed with the GIL held.
class ForeignArrays {
 public:
  // One whose rows are not plain is copied by its own framework.
  void add_input(nb::handle given) {
    Imported array;
    if (!nb::try_cast(given, array, false) || !view_of(array, 0).has_plain_rows()) {
      nb::ndarray<nb::ro, nb::c_contig> packed;
      if (!nb::try_cast(given, packed))
        throw nb::type_error(
            "an array to encode must speak DLPack or the buffer protocol, in this machine's byte order");
      array = Imported(packed);
    }
    keep(array);
    views.push_back(view_of(array, 0));
  }

  // A stack has a picture at each place along its first axis.
  void add_output(nb::handle given, bool is_stack) {
    nb::ndarray<> writable;
    if (!nb::try_cast(given, writable, false))
      throw nb::type_error("out must be a writable array that speaks DLPack or the buffer protocol");
    const Imported array(writable);
    keep(array);
    arrays::ArrayView view = view_of(array, is_stack ? 1 : 0);
    for (size_t i = 0; i < (is_stack ? array.shape(0) : 1); ++i) {
      views.push_back(view);
      view.data += array.stride(0) * static_cast<int64_t>(view.type.bytes());
    }
  }

  std::vector<arrays::ArrayView> views;
  int device = arrays::kHost;

 private:
  using Imported = nb::ndarray<nb::ro>;

  void keep(const Imported& array) {
    const int kind = array.device_type();
    const bool is_on_host = kind == nb::device::cpu::value || kind == nb::device::cuda_host::value;
    if (!is_on_host && kind != nb::device::cuda::value && kind != nb::device::cuda_managed::value)
      throw nb::value_error("an array must be in host or CUDA memory");
    const int own = is_on_host ? arrays::kHost : array.device_id();
    if (!kept_.empty() && own != device)
      throw nb::value_error("the arrays of one call must be on one device");
    device = own;
    kept_.push_back(array);
  }

  static arrays::ArrayView view_of(const Imported& array, size_t first_axis) {
    const auto code = static_cast<nb::dlpack::dtype_code>(array.dtype().code);
    const bool is_signed = code == nb::dlpack::dtype_code::Int;
    if ((!is_signed && code != nb::dlpack::dtype_code::UInt) || array.dtype().bits > 32 ||
        array.dtype().bits < 8)
      throw nb::type_error(
          "an array must hold integers of 8, 16 or 32 bits; convert it to uint8, uint16 or int16");
    if (array.ndim() != first_axis + 2 && array.ndim() != first_axis + 3)
      throw nb::value_error(
          first_axis == 0
              ? "a picture's array must have the shape (height, width) or (height, width, bands)"
              : "out for a list must be a list, or have the shape (pictures, height, width[, bands])");
    arrays::ArrayView view{static_cast<uint8_t*>(const_cast<void*>(array.data())),
                           {1, 1, 1},
                           {},
                           {array.dtype().bits, is_signed}};
    for (size_t axis = first_axis; axis < array.ndim(); ++axis) {
      view.shape[axis - first_axis] = static_cast<int64_t>(array.shape(axis));
      view.strides[axis - first_axis] = array.stride(axis);
    }
    if (std::ranges::count(view.shape, 0) > 0) throw nb::value_error("the array is empty");
    // Frameworks give any stride to an axis of length 1.
    if (view.shape[2] == 1) view.strides[2] = 1;
    if (view.shape[1] == 1) view.strides[1] = view.strides[2] == 1 ? view.shape[2] : 1;
    if (view.shape[0] == 1)
      view.strides[0] = view.shape[1] * view.strides[1] + view.shape[2] * view.strides[2];
    return view;
  }

  std::vector<Imported> kept_;
};

}  // namespace j2kcuda::python
