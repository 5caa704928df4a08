#include "service/init.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "detect/watches/rule_proposer.h"
#include "expr/expression.h"
#include "profile/profiler.h"
#include "service/sample_feeds.h"

namespace weir::service {
namespace {

using profile::FieldProfile;

constexpr size_t kInitNewestFiles = 5;  // The configuration describes the feed as it is now.
constexpr uint64_t kInitRecordsPerFile = 50'000;
constexpr size_t kInitFieldsListed = 60;

// In weir.yaml, ${NAME} would read the environment.
std::string ConfigQuote(std::string_view text) { return YamlQuote(ReplaceAll(text, "${", "$${")); }

// Pipes and devices report no size, and can be read only once.
bool CanReadTwice(FileSystem& files, const record::BatchFile& file) {
  return file.path != "-" && files.Stat(file.path).value_or(FileInfo()).size > 0;
}

profile::Profile ProfileNewest(FileSystem& files, const std::vector<record::BatchFile>& samples) {
  profile::Profile merged;
  for (size_t i = samples.size() - std::min(samples.size(), kInitNewestFiles); i < samples.size(); ++i) {
    const auto reader = record::OpenReader(record::OpenBatchFile(files, samples[i]), samples[i].name);
    merged.Merge(profile::ProfileRecords(*reader, kInitRecordsPerFile));
  }
  merged.CountSlots();
  return merged;
}

bool LooksPersonal(const FieldPath& path) {
  std::string name = ToLower(path.str());
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
  constexpr auto kEndings = std::to_array<std::string_view>(
      {"email", "emailaddress", "phone", "phonenumber", "password", "ssn", "iban", "cardnumber", "firstname",
       "lastname", "birthdate", "dateofbirth", "token", "secret", "apikey"});
  return std::any_of(kEndings.begin(), kEndings.end(),
                     [&](std::string_view ending) { return name.ends_with(ending); });
}

// What the samples suggest for one feed's keys.
struct FeedGuess {
  std::string listing;  // Comment lines, one a field.
  size_t fields = 0;
  std::vector<std::string> sensitive;
  std::vector<std::string> first_fields;
  std::string time;
  std::string segment;
  std::string amount;  // As SQL names it.
};

std::string DescribeField(const FieldProfile& field) {
  constexpr std::array<const char*, profile::kClassCount> kWords = {
      "always empty", "always empty", "boolean", "number", "number as text",
      "time",         "text",         "array",   "object"};
  const profile::Class main = field.MainClass();
  std::string words = main == profile::kNumberText && !field.typed ? "number" : kWords[main];
  if (field.filled() > 0 && field.missing() > 0) {
    words += fmt::format(", {}% empty", std::clamp<uint64_t>(100 * field.missing() / field.slots, 1, 99));
  }
  return words;
}

FeedGuess GuessFeed(const profile::Profile& profile) {
  FeedGuess guess;
  size_t fewest_values = 60;
  for (const auto& [path, field] : profile.fields) {
    if (path.is_root() || field.MainClass() == profile::kObject || field.MainClass() == profile::kArray)
      continue;
    if (++guess.fields <= kInitFieldsListed) {
      guess.listing += fmt::format("  #   {:<28} {}\n", Printable(path.str()), DescribeField(field));
    }
    const std::string name = ConfigQuote(path.str());
    if (guess.first_fields.size() < 3) guess.first_fields.push_back(name);
    if (LooksPersonal(path)) guess.sensitive.push_back(name);
    if (LooksPersonal(path) || field.missing() > 0 || !expr::ScopeOf(path).is_root()) continue;
    if (guess.time.empty() && field.MainClass() == profile::kTime) guess.time = name;
    const bool numeric = field.numbers() > 0 && field.numbers() == field.scalars();
    if (guess.amount.empty() && numeric && !ToLower(path.str()).ends_with("id"))
      guess.amount = expr::SqlName(path);
    const size_t values = field.Distinct();
    if (field.MainClass() == profile::kText && values > 1 && values < fewest_values &&
        values * 3 <= field.filled()) {
      guess.segment = name;
      fewest_values = values;
    }
  }
  if (guess.fields > kInitFieldsListed) {
    guess.listing += fmt::format("  #   and {} more\n", guess.fields - kInitFieldsListed);
  }
  return guess;
}

std::string SettingLine(const std::string& setting, std::string_view comment) {
  return fmt::format("    {:<38} # {}\n", setting, comment);
}

std::string FeedSection(const SampleFeed& feed, const FeedGuess& guess, const Json& rules) {
  std::string text =
      fmt::format("  # The fields in the samples:\n{}  {}:\n", guess.listing, ConfigQuote(feed.name));
  text += SettingLine("# source: {directory: incoming/" + feed.name + "}",
                      "without one, push with `weir ingest`");
  text += SettingLine("# every: 1d", "how often a batch is due; learned when left out");
  if (!guess.time.empty())
    text += SettingLine("# time: " + guess.time, "dates a batch whose name has no date");
  if (!guess.segment.empty()) {
    text += SettingLine("# segment_by: [" + guess.segment + "]", "freshness and volume for each value");
  }
  if (!guess.sensitive.empty()) {
    text +=
        SettingLine("sensitive: [" + Join(guess.sensitive, ", ") + "]", "guessed from names; never shown");
  }
  if (rules.items().empty()) return text;
  text += SettingLine("rules:", "every sample obeys these; delete any that hold by luck");
  for (const Json& rule : rules.items()) {
    text += fmt::format("      {}\n", rule["yaml"].text());
  }
  return text;
}

std::string ProductSection(const std::string& feed, const FeedGuess& guess) {
  return fmt::format("  {}_all:\n", feed) + SettingLine("# owner: you@example.com", "told when it is held") +
         "    inputs:\n" +
         SettingLine(fmt::format("  {}: \"*\"", ConfigQuote(feed)),
                     "or only what it uses: [" + Join(guess.first_fields, ", ") + "]") +
         SettingLine(fmt::format("# sink: {{directory: out/{}_all}}", feed), "without one, ask `weir gate`");
}

// A folder stands for its files when all of them are this feed's.
std::string LearnCommand(FileSystem& files, const SampleFeed& feed, const std::vector<std::string>& paths) {
  std::set<std::string> left;
  for (const record::BatchFile& file : feed.files) left.insert(file.path);
  std::string command = "weir learn " + ShellQuote(feed.name);
  for (const std::string& path : paths) {
    const std::vector<record::BatchFile> listed = record::ListBatchFiles(files, {path});
    const auto is_left = [&](const record::BatchFile& file) { return left.contains(file.path); };
    if (listed.empty() || !std::all_of(listed.begin(), listed.end(), is_left)) continue;
    for (const record::BatchFile& file : listed) left.erase(file.path);
    command += " " + ShellQuote(path);
  }
  for (const std::string& path : left) command += " " + ShellQuote(path);
  return command;
}

constexpr std::string_view kConfigTemplate =
    R"(# Written by `weir init`. Relative paths start at this file's folder.
state: .weir
# In observe mode nothing is held, and alerts say what would have been. Try `weir backtest FEED PATH...`
# on past files, and change this to enforce once you trust what it says.
mode: observe

feeds:
{0}
# A product is whatever reads a feed. It is held only for a change to a field that it names.
products:
{1}
# An incident estimates how far each metric is off.
# metrics:
#   total: {{feed: {2}, sql: {3}}}

# Where findings are pushed. ${{NAME}} reads the environment.
# alerts:
#   - webhook: ${{ALERT_URL}}
)";

void CheckInitRequest(FileSystem& files, const InitRequest& request) {
  if (!request.overwrite && files.Stat(request.config_path)) {
    Fail(ErrorCode::kInvalid, "{} exists already. Add --force to replace it, or name another file with -c",
         request.config_path);
  }
  if (std::find(request.paths.begin(), request.paths.end(), "-") != request.paths.end()) {
    Fail(ErrorCode::kInvalid,
         "init reads its samples more than once, so save standard input to a file first");
  }
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (request.feed.size() > 90 || request.feed.starts_with('-') ||
      !std::all_of(request.feed.begin(), request.feed.end(), is_plain)) {
    Fail(ErrorCode::kInvalid, "--feed takes up to 90 letters, digits, '_' and '-'");
  }
}

}  // namespace

Json ProposeRules(FileSystem& files, const std::vector<record::BatchFile>& history,
                  const flow::FeedOptions& feed) {
  detect::RuleProposer proposer;
  for (const record::BatchFile& file : history) {
    if (CanReadTwice(files, file)) {
      proposer.Read(*record::OpenReader(record::OpenBatchFile(files, file), file.name, feed.read));
    }
  }
  Json rules = Json::Array();
  for (const detect::ProposedRule& proposed : proposer.Finish()) {
    const detect::NamedSql& rule = proposed.rule;
    const auto is_same = [&](const detect::NamedSql& known) {
      return known.name == rule.name || known.sql == rule.sql;
    };
    if (std::any_of(feed.detect.rules.begin(), feed.detect.rules.end(), is_same)) continue;
    rules.Push(Json::Object({{"name", rule.name},
                             {"sql", rule.sql},
                             {"support", proposed.support},
                             {"yaml", ConfigQuote(rule.name) + ": " + ConfigQuote(rule.sql)}}));
  }
  return rules;
}

Json Init(FileSystem& files, const InitRequest& request) {
  CheckInitRequest(files, request);
  Json feeds = Json::Array();
  Json skipped = Json::Array();
  std::string feed_text;
  std::string product_text;
  std::string metric_sql;
  for (const SampleFeed& feed : GroupSamples(files, request.paths, request.feed)) {
    const profile::Profile profile = ProfileNewest(files, feed.files);
    if (profile.records == 0) {
      const std::string reason = profile.problems.empty() ? "it has no records" : profile.problems[0].reason;
      skipped.Push(fmt::format("{}: {}", feed.files.back().path, reason));
      continue;
    }
    const FeedGuess guess = GuessFeed(profile);
    const Json rules = ProposeRules(files, feed.files, {});
    feed_text += FeedSection(feed, guess, rules);
    product_text += ProductSection(feed.name, guess);
    if (metric_sql.empty()) metric_sql = guess.amount.empty() ? "count(*)" : "sum(" + guess.amount + ")";
    feeds.Push(Json::Object({{"name", feed.name},
                             {"files", feed.files.size()},
                             {"fields", guess.fields},
                             {"proposed_rules", rules},
                             {"learn", LearnCommand(files, feed, request.paths)}}));
  }
  if (feeds.items().empty())
    Fail(ErrorCode::kInvalid, "no sample has a readable record. {}", skipped.At(0).text());
  MakeDirectories(files, DirectoryName(request.config_path));
  WriteFile(files, request.config_path,
            fmt::format(kConfigTemplate, feed_text, product_text, feeds.At(0)["name"].text(),
                        ConfigQuote(metric_sql)));
  return Json::Object({{"config", request.config_path}, {"feeds", feeds}, {"skipped", skipped}});
}

}  // namespace weir::service
