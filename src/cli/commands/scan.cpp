#include "service/scan.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/reports/gate_output.h"
#include "cli/reports/reports.h"
#include "cli/sentences.h"
#include "cli/tables.h"
#include "cli/topics.h"
#include "service/topics/scan_topic.h"
#include "time/zone.h"

namespace weir::cli {
namespace {

constexpr int64_t kMostScanThreads = 256;

// Redraws one line of a terminal's standard error, and wipes it at the end.
class ScanProgressBar {
 public:
  ScanProgressBar() = default;
  ScanProgressBar(const ScanProgressBar&) = delete;
  ScanProgressBar& operator=(const ScanProgressBar&) = delete;
  ~ScanProgressBar() {
    if (drawn_at_) std::fputs("\r\033[K", stderr);
  }

  void Draw(const service::ScanProgress& progress) {
    constexpr size_t kWidth = 24;
    const Time now = SystemClock().Now();
    if (drawn_at_ && now - *drawn_at_ < Duration(100)) return;
    drawn_at_ = now;
    const size_t done = kWidth * progress.files_done / progress.files;
    const std::string bar = progress.files == 1 ? ""
                                                : fmt::format("[{}{}] {}/{}  ", std::string(done, '#'),
                                                              std::string(kWidth - done, '.'),
                                                              progress.files_done, progress.files);
    const std::string line =
        fmt::format("\r\033[K{}{}  {}", bar, Count(static_cast<int64_t>(progress.records), "record"),
                    Shorten(Printable(progress.name), 20));
    std::fputs(line.c_str(), stderr);
  }

 private:
  std::optional<Time> drawn_at_;
};

service::ScanRequest ScanRequestOf(const Json& arguments) {
  const int64_t threads = arguments["threads"].IntOr(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  if (threads < 1 || threads > kMostScanThreads)
    Fail(ErrorCode::kInvalid, "--threads must be from 1 to {}", kMostScanThreads);
  service::ScanRequest request{.paths = arguments["path"].AsStrings(),
                               .threads = static_cast<size_t>(threads),
                               .series = !arguments["report"].is_null()};
  if (request.paths.empty()) {
    if (isatty(STDIN_FILENO) != 0)
      Fail(ErrorCode::kInvalid, "name the files or folders to scan, or pipe records in: weir scan PATH...");
    request.paths = {"-"};
  }
  for (const std::string& field : Split(arguments["sensitive"].text(), ',')) {
    if (!Trim(field).empty()) request.sensitive.push_back(FieldPath::Parse(Trim(field)));
  }
  if (!arguments["read"].is_null())
    request.read = record::ParseReadOptions(Setting::Parse(arguments["read"].text(), "--read"));
  return request;
}

Time TimeOfSince(const std::string& since) {
  const std::optional<Duration> ago = ParseDuration(since);
  const std::optional<Time> time = ago ? SystemClock().Now() - *ago : ParseTimeInZone(since);
  if (!time)
    Fail(ErrorCode::kInvalid,
         "--since takes a duration such as 6h or a time such as 2026-01-31T06:00:00Z, not '{}'", since);
  return *time;
}

service::SampleRange SampleRangeOf(const Json& arguments) {
  service::SampleRange range;
  range.last = arguments["last"].IntOr(range.last);
  if (range.last < 1) Fail(ErrorCode::kInvalid, "--last must be at least 1");
  if (!arguments["since"].is_null()) range.since = TimeOfSince(arguments["since"].text());
  return range;
}

void AddTableAndTime(const Invocation& invocation, service::ScanRequest& request) {
  const Json& given = invocation.arguments;
  request.table = TableArgument(invocation);
  if (!given["time"].is_null())
    request.time =
        request.table ? FieldPath().Key(given["time"].text()) : FieldPath::Parse(given["time"].text());
  if (given["since"].is_null()) return;
  if (!request.table || !request.time)
    Fail(ErrorCode::kInvalid,
         "--since goes with a kafka://HOST:PORT/TOPIC address, or with a table and --time");
  const std::string& since = given["since"].text();
  request.table->from = ParseInt(since) ? since : FormatDate(TimeOfSince(since));
}

void PrintRestOfTopic(const Json& scan) {
  int64_t older = 0;
  for (const Json& partition : scan["partitions"].items())
    older += partition["first"].AsInt() - partition["low"].AsInt();
  if (older > 0)
    Say("That leaves out {}; --last and --since say how far back to go.", Count(older, "older offset"));
  if (scan["tombstones"].AsInt() > 0)
    Say("It passed over {}.", Count(scan["tombstones"].AsInt(), "tombstone"));
  if (scan["deleted"].AsInt() > 0)
    Say("The broker deleted {} before the scan got to them.", Count(scan["deleted"].AsInt(), "offset"));
}

int64_t CountOfSeverity(const Json& scan, detect::Severity severity) {
  const std::vector<Json>& findings = scan["findings"].items();
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Json& one) { return one["severity"].text() == Name(severity); });
}

void PrintScan(const Json& scan) {
  PrintFindings(scan["findings"]);
  const bool quiet = scan["findings"].items().empty();
  if (!quiet) PrintLine();
  const std::string counts =
      fmt::format("{} breaking, {}, {} info", CountOfSeverity(scan, detect::Severity::kBreaking),
                  Count(CountOfSeverity(scan, detect::Severity::kWarning), "warning"),
                  CountOfSeverity(scan, detect::Severity::kInfo));
  const bool topic = !scan["topic"].is_null();
  Say("Read {} with {} in {}: {}.", Count(scan["records"].AsInt(), "record"),
      Count(scan["fields"].AsInt(), "field"),
      topic                      ? Count(std::ssize(scan["partitions"].items()), "partition")
      : !scan["table"].is_null() ? "the table " + scan["table"].text()
                                 : Count(scan["batches"].AsInt(), "batch", "batches"),
      quiet ? "no changes" : counts);
  if (!scan["dated_by"].is_null())
    Say("It was judged as {}, by {}.", Count(std::ssize(scan["timeline"].items()), "day"),
        scan["dated_by"].text());
  if (scan["undated"].IntOr(0) > 0)
    Say("That leaves out {} without a time.", Count(scan["undated"].AsInt(), "row"));
  if (const std::string arrival = ArrivalInWords(scan["knowledge"]); !arrival.empty())
    Say("How it arrives: {}.", arrival);
  if (topic) PrintRestOfTopic(scan);
  if (topic && (scan["timeline"].items().size() < 2 || !scan["learning"].items().empty())) {
    Say("There were too few messages to judge {}.",
        scan["timeline"].items().size() < 2 ? "anything" : ListInWords(scan["learning"].AsStrings()));
  } else if (scan["timeline"].items().size() < 2) {
    Say("There was nothing to compare it with. Give several batches of one feed, or one longer file.");
  } else if (!scan["learning"].items().empty()) {
    Say("There was too little history to judge {}; that takes more than 5 batches.",
        ListInWords(scan["learning"].AsStrings()));
  }
}

// What was scanned, without a URL's password or query.
std::string SubjectOf(const service::ScanRequest& request) {
  if (request.table) return request.table->table;
  std::vector<std::string> names;
  for (const std::string& path : request.paths) {
    const size_t login = path.find("://") == std::string::npos ? std::string::npos : path.rfind('@');
    const std::string place = login == std::string::npos ? path : path.substr(login + 1);
    names.push_back(path == "-" ? "standard input" : place.substr(0, place.find('?')));
  }
  if (names.size() <= 2) return ListInWords(names);
  const std::string folder = DirectoryName(names.front());
  const auto is_there = [&](const std::string& name) { return DirectoryName(name) == folder; };
  return std::ranges::all_of(names, is_there)
             ? fmt::format("{} in {}", Count(std::ssize(names), "file"), folder)
             : fmt::format("{} and {} more", names.front(), names.size() - 1);
}

int RunScan(const Invocation& invocation) {
  const std::optional<detect::Severity> fail_on = FailOn(invocation);
  service::ScanRequest request = ScanRequestOf(invocation.arguments);
  const std::optional<service::TopicAddress> topic = TopicArgument(invocation, true, request.read);
  if (!topic) AddTableAndTime(invocation, request);
  Json scan;
  {
    ScanProgressBar bar;
    if (isatty(STDERR_FILENO) != 0)
      request.progress = [&](const service::ScanProgress& progress) { bar.Draw(progress); };
    scan = topic ? service::ScanTopic(SystemFiles(), request, *topic, SampleRangeOf(invocation.arguments))
                 : service::Scan(SystemFiles(), request);
  }
  if (request.series) {
    const std::string& path = invocation.arguments["report"].text();
    WriteFile(SystemFiles(), path, HtmlReport(scan, topic ? topic->topic : SubjectOf(request)));
    PrintNote("Wrote " + path);
    scan.Erase("series");
  }
  if (invocation.json()) {
    PrintJson(scan);
  } else if (invocation.format == "junit") {
    PrintDocument(JunitReport(scan, fail_on.value_or(detect::Severity::kBreaking)));
  } else if (invocation.format == "github") {
    PrintDocument(GithubReport(scan));
  } else {
    PrintScan(scan);
  }
  const std::vector<Json>& findings = scan["findings"].items();
  const auto fails = [&](const Json& one) {
    return fail_on && detect::ParseSeverity(one["severity"].text()) >= fail_on;
  };
  return std::any_of(findings.begin(), findings.end(), fails) ? kExitNo : kExitFine;
}

const CommandRegistration kScanCommand({
    .words = "scan",
    .help = "Find the changes in a feed's files, table or Kafka topic, with no configuration and no state",
    .arguments = {{"PATH",
                   "Files or folders of one feed, a bucket's URL, a database's URL or file, or "
                   "kafka://HOST:PORT/TOPIC; - or nothing for standard input",
                   Argument::Type::kList},
                  {"--threads", "How many threads read; the findings are the same for any number",
                   Argument::Type::kInteger},
                  {"--report", "Also write one self-contained HTML page to this file"},
                  {"--fail-on",
                   "Exit 1 from this severity up: breaking (the default), warning, info or never"},
                  {"--read",
                   "How to read the files, as under a feed's `read:` key, such as '{delimiter: \";\"}'"},
                  {"--sensitive", "Fields whose values are never shown, with commas between"},
                  {"--last", "For a topic: read about so many of its newest messages; 1000000 by default",
                   Argument::Type::kInteger},
                  kTableArgument,
                  kDriverArgument,
                  {"--time", "For a table or one long file: the field that dates a record"},
                  {"--since", "For a topic or a table: start no earlier than this time, or this long ago"},
                  kKafkaAccessArgument,
                  kTopicRegistryArgument},
    .extra_formats = {"junit", "github"},
    .run = RunScan,
});

}  // namespace
}  // namespace weir::cli
