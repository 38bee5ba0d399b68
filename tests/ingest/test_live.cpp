// RTP and MPEG-TS over UDP on loopback, with and without lost packets.
#include <netinet/in.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <numeric>
#include <set>

#include "formats/rtp/reassembly.h"
#include "ingest/helpers.h"

namespace j2kcuda::test {
namespace {

constexpr int kRate = 50;

// Whole frame 10 is lost, and a packet in the middle of frame 20, and the last packets of frame 30.
struct Network {
  bool loses;
  int frame = -1;
  size_t offset = 0;  // In the frame.
  size_t frame_bytes = 0;
  bool has_lost_middle = false;
  std::set<int> with_false_start;  // Frames with an RTP packet that begins as a codestream does.

  static GstPadProbeReturn probe(GstPad*, GstPadProbeInfo* info, gpointer self) {
    return static_cast<Network*>(self)->drops(bytes_of(GST_PAD_PROBE_INFO_BUFFER(info))) ? GST_PAD_PROBE_DROP
                                                                                         : GST_PAD_PROBE_OK;
  }

  bool drops(const Blob& packet) {
    if (!std::ranges::search(packet, Blob{0xFF, 0x4F, 0xFF, 0x51, 0, 47}).empty()) {
      frame_bytes = std::exchange(offset, 0);
      ++frame;
    } else if (packet.size() > 22 && packet[20] == 0xFF && packet[21] == 0x4F) {
      with_false_start.insert(frame);
    }
    offset += packet.size();
    const bool is_middle = frame == 20 && offset > frame_bytes / 2 && !std::exchange(has_lost_middle, true);
    return loses && (frame == 10 || is_middle || (frame == 30 && offset > frame_bytes * 5 / 6));
  }
};

size_t digest(GstBuffer* buffer) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) throw std::runtime_error("the frame cannot be mapped");
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(map.data), map.size});
  gst_buffer_unmap(buffer, &map);
  return hash;
}

// Notes each frame that comes out.
class Viewer {
 public:
  struct Frame {
    size_t digest;
    bool is_flagged;
    gint64 time;  // In microseconds.
  };

  static GstPadProbeReturn probe(GstPad*, GstPadProbeInfo* info, gpointer self) {
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    const Frame frame{digest(buffer), GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED),
                      g_get_monotonic_time()};
    auto& viewer = *static_cast<Viewer*>(self);
    const std::lock_guard lock(viewer.mutex_);
    viewer.frames_.push_back(frame);
    viewer.has_more_.notify_one();
    return GST_PAD_PROBE_OK;
  }

  // All that have come, if that one does not.
  std::vector<Frame> frames_up_to(size_t last) {
    std::unique_lock lock(mutex_);
    const auto find = [&] { return std::ranges::find(frames_, last, &Frame::digest); };
    const bool has_come =
        has_more_.wait_for(lock, std::chrono::seconds(20), [&] { return find() != frames_.end(); });
    return {frames_.begin(), has_come ? find() + 1 : frames_.end()};
  }

 private:
  std::mutex mutex_;
  std::condition_variable has_more_;
  std::vector<Frame> frames_;
};

void watch(Pipeline& pipeline, const char* element, GstPadProbeCallback probe, void* data) {
  gst_pad_add_probe(pipeline.pad(element, "src").get(), GST_PAD_PROBE_TYPE_BUFFER, probe, data, nullptr);
}

class Live : public ElementTest {
 protected:
  static int frames() { return is_cuda() ? 5 * kRate : 40; }

  // Some frames more than are looked at, since MPEG-TS ends a frame only when the next begins. All are
  // drawn before the first is sent, since videotestsrc may be slower than the frame rate.
  static std::string sending(const std::string& packer, int port) {
    const std::string setting = packer == "mpegtsmux"  ? concat(" alignment=", is_cuda() ? 7 : 1)
                                : packer == "j2ktsmux" ? ""
                                                       : concat(" mtu=", is_cuda() ? 1400 : 150);
    return concat(
        "videotestsrc is-live=true horizontal-speed=2 num-buffers=", frames() + 3,
        " ! video/x-raw,format=I422_10LE,framerate=", kRate, "/1,",
        is_cuda() ? "width=1920,height=1080" : "width=64,height=32",
        " ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 min-threshold-buffers=1000 ! clocksync "
        "sync-to-first=true ! queue ! j2kcudaenc ",
        with("profile=broadcast"), " bitrate=", is_cuda() ? 100000 : 640, " ! tee name=coded ! queue ! ",
        packer, setting, " ! identity name=network ! udpsink async=false host=127.0.0.1 port=", port,
        " coded. ! queue");
  }

  // tsdemux follows the packets' times of arrival, which a busy machine would make uneven.
  static std::string receiving(const std::string& unpacker) {
    const bool is_rtp = unpacker.ends_with("depay");
    return concat(
        "udpsrc name=socket address=127.0.0.1 port=0 reuse=false buffer-size=4000000 do-timestamp=",
        is_rtp ? "true" : "false", " ! ",
        is_rtp
            ? "application/x-rtp,media=video,clock-rate=90000,encoding-name=JPEG2000,sampling=YCbCr-4:2:2 ! "
              "rtpjitterbuffer mode=none latency=100 ! "
            : "video/mpegts,systemstream=true ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 ! ",
        unpacker == "tsdemux" ? "j2ktsguard ! " : "", unpacker, " ! j2kcudadec name=decoder ", with());
  }

  static void check(const std::string& packer, const std::string& unpacker, bool loses) {
    const bool is_rtp = unpacker.ends_with("depay");
    Viewer viewer;
    Pipeline receiver(receiving(unpacker), [&](Pipeline& pipeline) {
      g_object_set(pipeline.element("sink").get(), "drop", TRUE, nullptr);
      watch(pipeline, "decoder", Viewer::probe, &viewer);
    });
    int port = 0;
    g_object_get(receiver.element("socket").get(), "port", &port, nullptr);
    Network network{loses};
    Pipeline sender(sending(packer, port),
                    [&](Pipeline& pipeline) { watch(pipeline, "network", Network::probe, &network); });
    const std::vector<Mini<GstSample>> coded = pull_to_end(sender);

    Harness reference(with());
    std::vector<size_t> sent;
    for (int number = 0; number < frames(); ++number) {
      reference.push(bytes_of(coded.at(number).get()));
      sent.push_back(digest(Mini<GstBuffer>(gst_harness_pull(reference.get())).get()));
    }
    const std::vector<Viewer::Frame> shown = viewer.frames_up_to(sent.back());
    std::vector<int> exact;
    for (const Viewer::Frame& frame : shown) {
      if (!frame.is_flagged)
        exact.push_back(static_cast<int>(std::ranges::find(sent, frame.digest) - sent.begin()));
    }
    // In MPEG-TS frames share datagrams, and a hole may cost the next too.
    std::vector<int> expected(frames());
    std::iota(expected.begin(), expected.end(), 0);
    std::erase_if(expected, [&](int n) {
      const bool is_neighbour =
          !is_rtp && (n == 9 || n == 11 || n == 21 || n == 31) && std::ranges::count(exact, n) == 0;
      if (unpacker == "rtpj2kdepay" && network.with_false_start.contains(n)) return true;
      return loses && (n == 10 || n == 20 || n == 30 || is_neighbour);
    });
    ASSERT_EQ(exact, expected);

    const uint64_t lost = receiver.statistic("decoder", "lost");
    EXPECT_EQ(exact.size() + receiver.statistic("decoder", "errors") + lost, frames());
    EXPECT_EQ(lost > 0, loses);
    // tsdemux drops most frames that have a hole; the depayloaders give what they have.
    EXPECT_TRUE(!is_rtp || shown.size() == frames() - (loses ? 1U : 0U)) << shown.size();
    if (!is_cuda()) return;
    const double rate =
        kRate * 3e6 / static_cast<double>(shown.back().time - shown[shown.size() - 1 - 3 * kRate].time);
    RecordProperty("frames_a_second", concat(rate));
  }
};
INSTANTIATE_TEST_SUITE_P(, Live, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Live, RtpArrivesExactly) { check("rtpj2kpay", "j2krtpdepay", false); }
TEST_P(Live, RtpGoesOnAfterLostPackets) { check("rtpj2kpay", "j2krtpdepay", true); }
TEST_P(Live, TheStockDepayloaderGoesOnAfterLostPackets) { check("rtpj2kpay", "rtpj2kdepay", true); }
TEST_P(Live, OurRtpArrivesExactly) { check("j2krtppay", "j2krtpdepay", false); }
TEST_P(Live, OurMpegTsArrivesExactly) { check("j2ktsmux", "j2ktsdemux", false); }
TEST_P(Live, MpegTsArrivesExactly) { check("mpegtsmux", "tsdemux", false); }
TEST_P(Live, MpegTsGoesOnAfterLostPackets) { check("mpegtsmux", "tsdemux", true); }

// Only a frame of over 64 KiB has no length in its PES header.
TEST(TsGuard, TheStreamSurvivesALossThatTheCounterMisses) {
  constexpr size_t kPacket = 188;
  Pipeline sender(
      "videotestsrc num-buffers=6 pattern=snow ! video/x-raw,format=I422_10LE,width=384,height=256 ! "
      "j2kcudaenc backend=cpu coder=ht ! mpegtsmux");
  Blob stream;
  for (const Mini<GstSample>& sample : pull_to_end(sender))
    std::ranges::copy(bytes_of(sample.get()), std::back_inserter(stream));
  ASSERT_GT(stream.size(), 6U << 16);
  const size_t hole = stream.size() / 4 / kPacket * kPacket;
  const TemporaryFile file(join({slice(stream, 0, hole), slice(stream, hole + 16 * kPacket)}), "cut.ts");
  Pipeline receiver(file.source() + " ! j2ktsguard ! tsdemux ! j2kcudadec backend=cpu");
  size_t whole = 0;
  for (const Mini<GstSample>& frame : pull_to_end(receiver))
    whole += GST_BUFFER_FLAG_IS_SET(buffer_of(frame), GST_BUFFER_FLAG_CORRUPTED) ? 0 : 1;
  EXPECT_THAT(whole, testing::AnyOf(4U, 5U));
  // The guard warns where tsdemux alone fails, as 1.22 does. 1.28 drops the frame by itself.
  const bool fails_alone = first_error(file.source() + " ! tsdemux") == "Internal data stream error.";
  EXPECT_THAT(warnings_of(receiver),
              testing::Contains(HasSubstr("packets were probably lost")).Times(fails_alone ? 1 : 0));
}

// RFC 5371's packets, all under one timestamp and with no marker.
class Rfc5371Receiver {
 public:
  void add(const Blob& frame, size_t begin, size_t length) {
    Blob payload(8);
    write_number(payload, 5, 3, begin % (1 << 24));
    std::copy_n(&frame[begin], std::min(length, frame.size() - begin), std::back_inserter(payload));
    reassembly_.add({.sequence = sequence_++, .payload = payload}, keep_);
  }

  std::vector<rtp::Codestream> finish() {
    reassembly_.finish(keep_);
    return kept_;
  }

 private:
  rtp::Reassembly reassembly_{rtp::Format::kRfc5371};
  uint16_t sequence_ = 0;
  std::vector<rtp::Codestream> kept_;
  const rtp::Reassembly::Emit keep_ = [this](rtp::Codestream whole) { kept_.push_back(std::move(whole)); };
};

TEST(RtpDepayloader, FollowsOffsetsPast24Bits) {
  Blob frame(17 << 20);
  for (size_t i = 0; i < frame.size(); i += 4099) frame[i] = static_cast<uint8_t>(i);
  write_number(frame, frame.size() - 2, 2, 0xFFD9);
  for (const size_t length : {60000, 32768}) {
    Rfc5371Receiver receiver;
    for (size_t at = 0; at < frame.size(); at += length) receiver.add(frame, at, length);
    const std::vector<rtp::Codestream> whole = receiver.finish();
    ASSERT_EQ(whole.size(), 1U);
    EXPECT_TRUE(whole[0].bytes == frame);
    EXPECT_FALSE(whole[0].is_damaged);
  }
}

TEST(RtpDepayloader, FillsNoLongHole) {
  const Blob frame(8 << 20, 1);
  Rfc5371Receiver receiver;
  for (const size_t at : {0, 7 << 20}) receiver.add(frame, at, 10);
  const std::vector<rtp::Codestream> cut = receiver.finish();
  ASSERT_EQ(cut.size(), 1U);
  EXPECT_EQ(cut[0].bytes.size(), 10U);
  EXPECT_TRUE(cut[0].is_damaged);
}

TEST(RtpDepayloader, SplicesNoFieldsWhenALossSpansTheirBorder) {
  Rfc5371Receiver receiver;
  receiver.add(Blob(400, 1), 0, 300);
  receiver.add(Blob(400, 2), 100, 300);
  const std::vector<rtp::Codestream> first = receiver.finish();
  ASSERT_EQ(first.size(), 1U);
  EXPECT_EQ(first[0].bytes, Blob(300, 1));
}

TEST(RtpDepayloader, TakesNoCodedBytesForAStart) {
  Blob bytes = Sample(make_canvas(64, 64, 1, 8), Content::kNoise).bytes;
  // With packets of an odd size, every other one starts with these.
  for (size_t i = bytes.size() - 1000; i < bytes.size() - 10; i += 2) write_number(bytes, i, 2, 0xFF4F);
  Pipeline pipeline(
      "appsrc name=in format=time caps=image/x-jpc,sampling=GRAYSCALE,width=64,height=64,framerate=25/1 ! "
      "rtpj2kpay mtu=101 ! j2krtpdepay");
  for (const GstClockTime pts : {GstClockTime{0}, kFramePeriod}) {
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("in").get()), make_buffer(bytes, pts).release());
    const Mini<GstSample> sample = pipeline.pull();
    EXPECT_EQ(bytes_of(sample.get()), bytes);
    EXPECT_EQ(GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())), pts);
  }
}

TEST(LostFrames, AreCountedFromGapsInTimeButNotAcrossASegment) {
  const Sample sample(make_canvas(16, 16, 1, 8));
  Harness harness("backend=cpu");
  for (const int frame : {0, 1, 4, 5, 7}) harness.push_at(sample.bytes, frame * kFramePeriod);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(harness.get(), gst_event_new_segment(&segment));
  harness.push_at(sample.bytes, 50 * kFramePeriod);
  EXPECT_EQ(harness.finish().size(), 6U);
  EXPECT_EQ(harness.statistic("lost"), 3U);
}

// One that the system had free just now.
std::string free_port() {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  const int handle = socket(AF_INET, SOCK_DGRAM, 0);
  const bool is_bound = bind(handle, reinterpret_cast<sockaddr*>(&address), size) == 0 &&
                        getsockname(handle, reinterpret_cast<sockaddr*>(&address), &size) == 0;
  close(handle);
  if (!is_bound) throw std::runtime_error("there is no free port");
  return concat(ntohs(address.sin_port));
}

TEST(Examples, ContributionCarriesPicturesFromSenderToReceiver) {
  const std::string picture =
      "videotestsrc is-live=true pattern=smpte75 ! "
      "video/x-raw,format=I422_10LE,width=128,height=64,framerate=25/1";
  for (const char* transport : {"rtp", "ts"}) {
    const TemporaryFolder folder;
    const std::string port = free_port();
    const std::string command = concat(source_path("pipelines/contribution-send"), " ", transport,
                                       " 127.0.0.1 ", port, " 5000 ", picture);
    gchar** words = nullptr;
    GPid sender = 0;
    ASSERT_TRUE(g_shell_parse_argv(command.c_str(), nullptr, &words, nullptr));
    const bool has_started =
        g_spawn_async(nullptr, words, nullptr,
                      static_cast<GSpawnFlags>(G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL),
                      nullptr, nullptr, &sender, nullptr);
    g_strfreev(words);
    ASSERT_TRUE(has_started);
    const Outcome outcome = run_program(
        {"timeout", "-s", "KILL", "30", source_path("pipelines/contribution-receive"), transport, "127.0.0.1",
         port, "identity", "eos-after=6", "!", "multifilesink", "location=" + folder / "%d.raw"});
    kill(sender, SIGKILL);
    waitpid(sender, nullptr, 0);
    ASSERT_EQ(outcome.exit_status, 0) << outcome.errors;
    const Mini<GstSample> sent = Pipeline(picture).pull();
    EXPECT_GT(
        psnr(read_frame(make_buffer(read_file(folder / "4.raw")).get(), caps_of(sent)), image_of(sent.get())),
        50)
        << transport;
  }
}

}  // namespace
}  // namespace j2kcuda::test
