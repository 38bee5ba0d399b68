// Which files a folder, a pattern or a list stands for, and reading them ahead.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "io/natural_order.h"
#include "io/sequence_reader.h"
#include "support/codestreams.h"
#include "support/files.h"

namespace j2kcuda::test {
namespace {

class Sequences : public testing::Test {
 protected:
  using Names = std::vector<std::string>;

  // Each holds its own name.
  void add(const Names& names) const {
    for (const std::string& name : names) write(name, name);
  }
  void write(const std::string& name, std::string_view text) const {
    create_directories(std::filesystem::path(folder_ / name).parent_path());
    write_file(folder_ / name, text_bytes(text));
  }

  // Below the folder, with a ? in front of those in a gap.
  [[nodiscard]] Names listed(const std::string& location, NumberRange range = {}) const {
    const Sequence sequence(folder_ / location, range);
    Names names;
    for (uint64_t i = 0; i < sequence.size(); ++i)
      names.push_back((sequence.gap_at(i).size() > 0 ? "?" : "") +
                      sequence.name(i).substr((folder_ / "").size()));
    return names;
  }

  [[nodiscard]] std::string refusal(const std::string& location, NumberRange range = {}) const {
    return guarded([&] { Sequence(folder_ / location, range); }).message;
  }

  const TemporaryFolder folder_;
};

TEST(NaturalOrder, NumbersCountByTheirValues) {
  const std::vector<std::string> names{
      "",    "01", "1",    "2",     "09",  "010", "99999999999999999999998", "99999999999999999999999", "a",
      "a-1", "a2", "a2b9", "a2b10", "a10", "b"};
  for (size_t i = 0; i < names.size(); ++i) {
    for (size_t k = 0; k < names.size(); ++k)
      EXPECT_EQ(comes_naturally_before(names[i], names[k]), i < k) << names[i] << " " << names[k];
  }
}

TEST_F(Sequences, AFolderGivesItsPicturesInNaturalOrder) {
  add({"a/f10.j2c", "a/f9.JP2", "a/e.jph", "a/._f9.j2c", "a/notes.txt", "a/f1.png", "a/sub.j2c/f3.j2c"});
  EXPECT_EQ(listed("a"), (Names{"a/e.jph", "a/f9.JP2", "a/f10.j2c"}));
  EXPECT_EQ(listed("a/e.jph"), Names{"a/e.jph"});
}

TEST_F(Sequences, AFolderOfFramesHasGapsButOneOfIdsHasNone) {
  add({"a/s1_098_v2.j2c", "a/s1_099_v2.j2c", "a/s1_101_v2.j2c", "b/8.j2c", "b/10.j2c", "b/11.j2c"});
  EXPECT_EQ(listed("a"),
            (Names{"a/s1_098_v2.j2c", "a/s1_099_v2.j2c", "?a/s1_100_v2.j2c", "a/s1_101_v2.j2c"}));
  EXPECT_EQ(listed("b"), (Names{"b/8.j2c", "?b/9.j2c", "b/10.j2c", "b/11.j2c"}));
  add({"ids/139.jp2", "ids/285.jp2", "ids/286.jp2", "twos/0.j2c", "twos/2.j2c", "twos/4.j2c"});
  EXPECT_EQ(listed("ids").size(), 3);
  EXPECT_EQ(listed("twos").size(), 3);
  for (int i = 100; i < 110; ++i) add({concat("hole/", i, ".j2c"), concat("hole/", i + 300, ".j2c")});
  EXPECT_EQ(listed("hole").size(), 310);
}

TEST_F(Sequences, OtherFilesInAFolderHideNoGap) {
  add({"a/L1.j2c", "a/L2.j2c", "a/L4.j2c", "a/R1.j2c", "a/R2.jp2", "a/R3.j2c", "a/R4.j2c", "a/poster.j2c"});
  EXPECT_EQ(listed("a"), (Names{"a/L1.j2c", "a/L2.j2c", "?a/L3.j2c", "a/L4.j2c", "a/R1.j2c", "a/R2.jp2",
                                "a/R3.j2c", "a/R4.j2c", "a/poster.j2c"}));
}

TEST_F(Sequences, APatternReachesFromItsLowestNumberToItsHighest) {
  add({"5%/f08.j2c", "5%/f10.j2c", "5%/f9.j2c", "5%/f011.j2c", "5%/f-1.j2c", "5%/f12.jp2", "s1/a.j2c",
       "s2/b.j2c"});
  EXPECT_EQ(listed("5%%/f%02d.j2c"), (Names{"5%/f08.j2c", "?5%/f09.j2c", "5%/f10.j2c"}));
  EXPECT_EQ(listed("5%%/f%d.j2c"), (Names{"5%/f9.j2c", "5%/f10.j2c"}));
  EXPECT_EQ(listed("5%%/f%d.j2c", {.first = 8, .last = 9}), (Names{"?5%/f8.j2c", "5%/f9.j2c"}));
  EXPECT_EQ(listed("5%%/f%d.j2c", {.first = 10, .last = 11}), (Names{"5%/f10.j2c", "?5%/f11.j2c"}));
  EXPECT_EQ(listed("s%d/a.j2c"), (Names{"s1/a.j2c", "s2/a.j2c"}));
  add({"100%done/a.j2c"});
  EXPECT_EQ(listed("100%done"), Names{"100%done/a.j2c"});
}

TEST_F(Sequences, AListKeepsItsOrderHoweverItWasSaved) {
  add({"in/a.j2c", "in/b c.j2c", "in/bare"});
  for (const std::string text :
       {"b c.j2c\na.j2c\ngone.j2c\nbare\na.j2c\n", "b c.j2c\ra.j2c\rgone.j2c\rbare\ra.j2c",
        "\xEF\xBB\xBF# Shot 1\r\n\r\n\"b c.j2c\"\r\n  a.j2c\t\r\ngone.j2c\r\nbare\r\na.j2c"}) {
    write("in/list.txt", text);
    EXPECT_EQ(listed("in/list.txt"), (Names{"in/b c.j2c", "in/a.j2c", "in/gone.j2c", "in/bare", "in/a.j2c"}));
  }
  write("list", folder_ / "in/a.j2c");
  EXPECT_EQ(listed("list"), Names{"in/a.j2c"});
}

TEST_F(Sequences, WhatIsNoSequenceIsRefusedWithItsReason) {
  using testing::HasSubstr;
  add({"a/1.png", "far/1.j2c", "far/99999999999.j2c"});
  write("heading.txt", "# ok\r\n\r\nFile name\r\n1.j2c\r\n");
  write("utf16.txt", {"\xFF\xFEx\0", 4});
  write("empty.txt", "# nothing\n");
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  for (const auto& [location, reason] : {std::pair{"a", "no JPEG 2000 file"},
                                         {"nothing", "No such file"},
                                         {"a/%04d.png", "no file matches"},
                                         {"b/%d.j2c", "No such file"},
                                         {"a/%d_%d.png", "one number"},
                                         {"a/%4d.png", "one number"},
                                         {"a/%099999d.png", "one number"},
                                         {"a/%s%n", "No such file"},
                                         {"far/%d.j2c", "too far apart"},
                                         {"heading.txt", "line 3: \"File name\""},
                                         {"utf16.txt", "UTF-8"},
                                         {"empty.txt", "names no file"},
                                         {"pipe", "no regular file"}})
    EXPECT_THAT(refusal(location), HasSubstr(reason)) << location;
  EXPECT_THAT(refusal("far", {.first = 1}), HasSubstr("only a pattern"));
  EXPECT_THAT(refusal("far/%d.j2c", {.first = 2, .last = 1}), HasSubstr("lower than the first"));
}

using TextReader = SequenceReader<std::string>;

std::string load_text(const ByteSource& file, uint64_t, const std::string&) {
  std::string text(file.size(), 0);
  file.read(0, {reinterpret_cast<uint8_t*>(text.data()), text.size()});
  return text;
}

TEST_F(Sequences, TheReaderKeepsEachFileInItsPlaceBothWaysAndRoundAgain) {
  add({"0.j2c", "3.j2c", "5.j2c"});
  write("4.j2c", "");
  const Sequence sequence(folder_ / "%d.j2c");
  TextReader reader(sequence);
  reader.set_load(load_text);
  const auto play = [&](uint64_t begin, uint64_t end, bool is_backward) {
    Names played;
    reader.start(begin, end, is_backward);
    while (const std::optional<TextReader::Item> item = reader.take())
      played.push_back(concat(item->frame, " ", item->contents, item->status.message.substr(0, 11)));
    return played;
  };
  EXPECT_EQ(play(0, 7, false),
            (Names{"0 0.j2c", "1 it is missi", "3 3.j2c", "4 it is empty", "5 5.j2c", "6 0.j2c"}));
  EXPECT_EQ(play(5, 10, true), (Names{"9 3.j2c", "8 it is missi", "6 0.j2c", "5 5.j2c"}));
  std::filesystem::remove(folder_ / "3.j2c");
  EXPECT_EQ(play(3, 4, false), Names{"3 cannot be r"});
}

TEST_F(Sequences, FilesAreReadAheadSideBySideButAHugeOneWaitsForItsTurn) {
  constexpr uint64_t kHuge = 30;
  for (int i = 0; i < 1000; ++i) add({concat(i, ".j2c")});
  std::filesystem::resize_file(folder_ / concat(kHuge, ".j2c"), 8 << 20);
  const Sequence sequence(folder_ / "");
  std::atomic<uint64_t> taken = 0;
  std::atomic<uint64_t> loads = 0;
  std::promise<void> later_one_began;
  {
    TextReader reader(sequence);
    reader.set_load([&](const ByteSource& file, uint64_t index, const std::string& name) {
      ++loads;
      if (index == 21) later_one_began.set_value();
      if (index == 20) {
        EXPECT_EQ(later_one_began.get_future().wait_for(std::chrono::seconds(20)), std::future_status::ready);
      }
      EXPECT_TRUE(index != kHuge || taken == kHuge);
      return load_text(file, index, name);
    });
    reader.start(0, UINT64_MAX, false);
    for (; taken < 500; ++taken)
      ASSERT_TRUE(reader.take()->contents.starts_with(concat(taken.load(), ".j2c")));
  }
  EXPECT_LE(loads, 500 + 129);
}

}  // namespace
}  // namespace j2kcuda::test
