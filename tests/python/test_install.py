"""What `meson install` puts down, used as an outsider would: with nothing of the build or the source tree in reach."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROUND_TRIP = """
#include <j2kcuda/decoder.h>
#include <j2kcuda/encoder.h>
#include <j2kcuda/transcoder.h>

#include <iostream>
#include <string>

int main() {
  const j2kcuda::Options options{.backend = j2kcuda::Backend::kCpu};
  std::string before = "eight by two....", after(16, ' ');
  const j2kcuda::RawPicture raw{.width = 8, .height = 2, .memory = before.data(), .size = 16,
                                .components = {{0, 8, 1}}, .colour = j2kcuda::RawColour::kGrey, .on_host = true};
  const j2kcuda::Encoded classic = j2kcuda::Encoder(options).encode({&raw, 1}).front();
  const j2kcuda::Compressed source{classic.bytes, {.format = j2kcuda::Format::kHt}};
  const j2kcuda::Transcoded ht = j2kcuda::Transcoder(options).transcode({&source, 1}).front();
  const j2kcuda::Picture picture{
      .bytes = ht.bytes, .destination = {.memory = after.data(), .size = 16, .planes = {{0, 8}}, .on_host = true}};
  std::cout << j2kcuda::Decoder(options).decode({&picture, 1}).front().message << after;
}
"""

ONE_BATCH = """
#include <j2kcuda/handoff.h>
#include <stdio.h>

int main(void) {
  GstSample* sample = NULL;
  J2kCudaBatchInfo info;
  J2kCudaReader* reader = j2kcuda_reader_open("videotestsrc ! cudatensorconvert backend=cpu width=40", NULL);
  if (j2kcuda_reader_next(reader, 60 * GST_SECOND, &sample, NULL) != J2KCUDA_READ_SAMPLE) return 1;
  if (j2kcuda_sample_get_batch(sample, &info, NULL)) printf("%d", (int)info.shape[3]);
  gst_sample_unref(sample);
  j2kcuda_reader_close(reader);
}
"""


class Installation:
    def __init__(self, root, build):
        self.root = root
        (command,) = root.rglob("bin/j2kcuda")
        (self.plugin,) = root.rglob("libgstj2kcuda.so")
        self.prefix, self.libraries = command.parents[1], self.plugin.parents[1]
        # Only our own files are moved; pkg-config's options for that would move GStreamer's too.
        for path in (self.libraries / "pkgconfig").iterdir():
            path.write_text(path.read_text().replace("prefix=/", f"prefix={root}/", 1))
        loader_path = os.environ.get("LD_LIBRARY_PATH", "").split(":")
        self.environment = os.environ | {
            "LD_LIBRARY_PATH": ":".join(path for path in loader_path if not Path(path).is_relative_to(build)),
            "PATH": f"{command.parent}:{os.environ['PATH']}",
            "GST_PLUGIN_PATH": str(self.plugin.parent),
            "PKG_CONFIG_PATH": f"{self.libraries}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}",
            "GST_REGISTRY": str(root / "registry.bin"),
        }

    def run(self, *command):
        return subprocess.check_output(command, cwd=self.root, env=self.environment, text=True, timeout=300)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    build = Path(shutil.which("j2kcuda")).parents[1]
    subprocess.run(["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", root], check=True)
    return Installation(root, build)


def test_the_demo_and_the_command_run_on_the_installed_library(installed):
    for program in (installed.plugin, installed.prefix / "bin/j2kcuda"):
        assert re.search(
            rf"libj2kcuda-core-[\d.]+so => {re.escape(str(installed.root))}/", installed.run("ldd", program)
        )
    installed.run(installed.prefix / "share/doc/j2kcuda/pipelines/demo", "bars.png")
    installed.run("j2kcuda", "encode", "bars.png", "bars.jph", "--verify")
    assert "1280x720" in installed.run("j2kcuda", "info", "bars.jph")


@pytest.mark.parametrize(
    ("package", "compiler", "source", "output"),
    [
        ("j2kcuda", "c++ -std=c++20 program.cpp", ROUND_TRIP, "eight by two...."),
        ("j2kcuda-handoff", "cc -std=c11 program.c", ONE_BATCH, "40"),
    ],
    ids=["j2kcuda", "j2kcuda-handoff"],
)
def test_a_program_builds_through_pkg_config(installed, package, compiler, source, output):
    (installed.root / compiler.split()[-1]).write_text(source)
    flags = installed.run("pkg-config", "--cflags", "--libs", package)
    rpath = f"-Wl,-rpath,{installed.libraries}"
    installed.run(*compiler.split(), "-Wall", "-Werror", "-o", "program", *shlex.split(flags), rpath)
    assert installed.run("./program") == output


@pytest.mark.parametrize("verb", ["info", "decode", "check", "transcode", "encode"])
def test_the_man_page_has_every_option(installed, verb):
    page = (installed.prefix / "share/man/man1/j2kcuda.1").read_text().replace("\\-", "-").replace("\\&", "")
    section = page.split(f".SS j2kcuda {verb} ")[1].split("\n.S")[0]
    options = [line.split()[0] for line in installed.run("j2kcuda", verb, "--help").splitlines() if line[:4] == "  --"]
    assert options
    assert [option for option in options if option.split(",")[0] not in section] == []
