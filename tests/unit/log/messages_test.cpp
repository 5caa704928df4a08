#include "log/kafka/messages.h"

#include <gmock/gmock.h>

#include <tuple>
#include <utility>

#include "base/error.h"

namespace weir::log {
namespace {

using namespace std::string_view_literals;
using net::KafkaMessage;

std::string RunOfValues(const std::vector<std::optional<std::string_view>>& values, int64_t step = 1) {
  std::string run;
  int64_t offset = 100;
  for (const auto& value : values)
    AppendMessage({.partition = 0, .offset = std::exchange(offset, offset + step), .value = value}, run);
  return run;
}

std::string CopyOfRun(const std::string& run) {
  MessageReader reader(StringSource(run));
  std::string copy;
  for (KafkaMessage message; reader.Next(message);) AppendMessage(message, copy);
  return copy;
}

TEST(Messages, HaveTheDocumentedBytes) {
  std::string run;
  AppendMessage({.partition = 3, .offset = 258, .timestamp = -1, .value = "v", .headers = {{"h", ""}}}, run);
  EXPECT_EQ(run,
            "WEIRMSG\x01"
            "\x26\0\0\0"
            "\3\0\0\0"
            "\2\1\0\0\0\0\0\0"
            "\xff\xff\xff\xff\xff\xff\xff\xff"
            "\xff\xff\xff\xff"
            "\1\0\0\0v"
            "\1\0\0\0h\0\0\0\0"sv);
}

TEST(Messages, KeepNullAndEmptyApart) {
  const std::string large(300'000, 'x');
  std::string run;
  AppendMessage({.offset = 1, .key = "", .headers = {{"a", {}}, {"a", ""}, {"", "\0"sv}}}, run);
  AppendMessage({.offset = INT64_MAX, .timestamp = 5, .value = large}, run);
  MessageReader reader(StringSource(run));
  KafkaMessage message;
  ASSERT_TRUE(reader.Next(message));
  EXPECT_EQ(message.key, "");
  EXPECT_FALSE(message.value);
  ASSERT_EQ(message.headers.size(), 3);
  EXPECT_FALSE(message.headers[0].value);
  EXPECT_EQ(message.headers[1].value, "");
  ASSERT_TRUE(reader.Next(message));
  EXPECT_EQ(std::tuple(message.offset, message.timestamp, message.key.has_value(), message.headers.size()),
            std::tuple(INT64_MAX, 5, false, 0));
  EXPECT_EQ(message.value, large);
  EXPECT_FALSE(reader.Next(message));
  EXPECT_EQ(CopyOfRun(run), run);
  EXPECT_EQ(CopyOfRun(""), "");
}

TEST(Messages, RefuseACutRunAndANewerFormat) {
  std::string run = RunOfValues({"{}"});
  for (size_t size = 1; size < run.size(); ++size)
    EXPECT_THROW(CopyOfRun(run.substr(0, size)), Error) << size;
  run[7] = 2;
  EXPECT_THAT([&] { CopyOfRun(run); }, ::testing::ThrowsMessage<Error>(::testing::HasSubstr("newer Weir")));
}

TEST(Messages, AreReadAsTheyAreOrRefusedWhateverByteChanges) {
  std::string run;
  AppendMessage({.offset = 1, .key = "k", .value = "{}", .headers = {{"h", "v"}}}, run);
  AppendMessage({.offset = 2}, run);
  for (size_t at = 0; at < run.size(); ++at) {
    for (const char byte : {'\0', '\1', '\x7f', '\xff'}) {
      std::string changed = run;
      changed[at] = byte;
      try {
        EXPECT_EQ(CopyOfRun(changed), changed) << at;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::kCorrupt);
      }
    }
  }
}

TEST(Messages, GiveOneRecordForEachValueOnTheLineOfItsOffset) {
  const std::string run = RunOfValues(
      {{}, "{\n \"a\": 1\r\n}\n", "", "[{}]", "{}\n{}", "{\"a\": \"\n\"}", "\0\1"sv, {}, "{}"}, 2);
  const auto reader = ReadValues(StringSource(run), {}, 100);
  std::vector<std::pair<uint64_t, std::string>> read;
  for (record::Record record; reader->Next(record);)
    read.emplace_back(record.line, record.readable() ? record.raw : "?");
  EXPECT_EQ(read,
            (decltype(read){
                {3, "{  \"a\": 1  } "}, {5, "?"}, {7, "?"}, {9, "?"}, {11, "?"}, {13, "?"}, {17, "{}"}}));
}

TEST(Messages, BecomeAFileOfValues) {
  const std::string run = RunOfValues({"{\n}", {}, "{}"});
  EXPECT_EQ(ValuesAsFile(StringSource(run), {}), "{ }\n{}\n");
  EXPECT_EQ(ValuesAsFile(StringSource(run), {.format = record::Format::kConfluent}),
            "\0\0\0\3{\n}\0\0\0\2{}"sv);
}

}  // namespace
}  // namespace weir::log
