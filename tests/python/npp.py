"""NPP's statistics of one plane, as an oracle and a peer."""

import ctypes
from ctypes import c_int, c_size_t, c_void_p

import torch


class Size(ctypes.Structure):
    _fields_ = (("width", c_int), ("height", c_int))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_per_block", c_size_t),
        ("capability", c_int * 2),
        ("stream_flags", c_int),
        ("reserved", c_int),
    )


class Npp:
    FUNCTIONS = {"sum": "Sum", "mean": "Mean", "norm-inf": "Norm_Inf", "norm-l1": "Norm_L1", "norm-l2": "Norm_L2"}

    def __init__(self):
        major = torch.version.cuda.split(".")[0]
        ctypes.CDLL(f"libnppc.so.{major}", ctypes.RTLD_GLOBAL)
        self.library = ctypes.CDLL(f"libnppist.so.{major}")
        self.scratch = torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
        self.gpu = torch.cuda.get_device_properties(0)

    def queue(self, field, plane, result, mask=None):
        """`plane` is HxW or HxWx3, of 8 or 16 bits. There is no masked sum."""
        gpu = self.gpu
        context = StreamContext(
            torch.cuda.current_stream().cuda_stream,
            0,
            gpu.multi_processor_count,
            gpu.max_threads_per_multi_processor,
            1024,
            48 << 10,
            (gpu.major, gpu.minor),
        )
        kind = f"{8 * plane.element_size()}u_C{3 if plane.dim() == 3 else 1}{'R' if mask is None else 'MR'}"
        arguments = [c_void_p(plane.data_ptr()), plane.stride(0) * plane.element_size()]
        arguments += [] if mask is None else [c_void_p(mask.data_ptr()), mask.stride(0)]
        outputs = [c_void_p(self.scratch.data_ptr()), c_void_p(result.data_ptr())]
        function = getattr(self.library, f"nppi{self.FUNCTIONS[field]}_{kind}_Ctx")
        status = function(
            *arguments, Size(plane.shape[1], plane.shape[0]), *outputs[:: -1 if "norm" in field else 1], context
        )
        if status != 0:
            raise RuntimeError(f"NPP's {field} ended with {status}")

    def measure(self, field, plane, mask=None):
        result = torch.zeros(1, dtype=torch.float64, device="cuda")
        self.queue(field, plane, result, mask)
        return result.item()
