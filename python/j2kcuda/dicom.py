"""A decoder plugin for pydicom 3. Importing this module adds it, under the name "j2kcuda"."""

from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

from j2kcuda._decoding import decode

SYNTAXES = (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
# pydicom looks for these two names.
DECODER_DEPENDENCIES = dict.fromkeys(SYNTAXES, ("j2kcuda",))


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    """The data set says what the samples are, and outranks any boxes around the codestream."""
    array = decode(frame, color="as-coded", device="cpu")
    expected = (runner.rows, runner.columns, runner.samples_per_pixel)
    if (*array.shape, 1)[:3] != expected:
        raise ValueError(f"the frame has the shape {array.shape}, but the data set says {expected}")
    # The codestream's own component transform has been undone.
    if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
        runner.set_option("photometric_interpretation", "RGB")
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", 0)
    data = array.tobytes()
    runner.set_option("bits_allocated", 8 * len(data) // (runner.rows * runner.columns * runner.samples_per_pixel))
    return data


for syntax in SYNTAXES:
    if "j2kcuda" not in get_decoder(syntax).available_plugins:
        get_decoder(syntax).add_plugin("j2kcuda", (__name__, "decode_frame"))
