#include "service/init.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "detect/checks/rule_proposer.h"
#include "expr/expression.h"
#include "profile/profiler.h"
#include "service/sample_feeds.h"

namespace weir::service {
namespace {

using profile::FieldProfile;

constexpr size_t kInitNewestFiles = 5;  // The configuration describes the feed as it is now.
constexpr uint64_t kInitRecordsPerFile = 50'000;
constexpr int64_t kInitNewestMessages = 10'000;
constexpr size_t kInitFieldsListed = 60;
constexpr const char* kUrlVariable = "DATABASE_URL";

profile::Profile ProfileNewest(FileSystem& files, const std::vector<record::BatchFile>& samples) {
  profile::Profile merged;
  for (size_t i = samples.size() - std::min(samples.size(), kInitNewestFiles); i < samples.size(); ++i) {
    const auto reader = record::ReadBatchFile(files, samples[i]);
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
  profile::Class main = field.MainClass();
  // Codes such as 85123A stand among codes of digits alone.
  if (main == profile::kNumberText && field.count(profile::kText) != 0) main = profile::kText;
  std::string words = main == profile::kNumberText && !field.typed ? "number" : kWords[main];
  if (main == profile::kNumber && field.count(profile::kText) != 0) words = "number or text";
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

std::string FeedSection(const std::string& feed, const std::string& source, const FeedGuess& guess,
                        const Json& rules) {
  std::string text =
      fmt::format("  # The fields in the samples:\n{}  {}:\n", guess.listing, ConfigQuote(feed)) + source;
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
{4}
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

struct ConfigDraft {
  Json feeds = Json::Array();
  Json skipped = Json::Array();
  std::string connections;
  std::string feed_text;
  std::string product_text;
  std::string metric_sql;

  bool Skips(const std::string& sample, const profile::Profile& profile) {
    if (profile.records != 0) return false;
    const std::string reason = profile.problems.empty() ? "it has no records" : profile.problems[0].reason;
    skipped.Push(fmt::format("{}: {}", sample, reason));
    return true;
  }

  Json& Add(const std::string& feed, const std::string& source, const profile::Profile& profile,
            const Json& rules) {
    const FeedGuess guess = GuessFeed(profile);
    feed_text += FeedSection(feed, source, guess, rules);
    product_text += ProductSection(feed, guess);
    if (metric_sql.empty()) metric_sql = guess.amount.empty() ? "count(*)" : "sum(" + guess.amount + ")";
    return feeds.Push(Json::Object({{"name", feed}, {"fields", guess.fields}, {"proposed_rules", rules}}));
  }
};

void DraftFromFiles(FileSystem& files, const InitRequest& request, ConfigDraft& draft) {
  for (const SampleFeed& feed : GroupSamples(files, request.paths, request.feed)) {
    const profile::Profile profile = ProfileNewest(files, feed.files);
    if (draft.Skips(feed.files.back().path, profile)) continue;
    const std::string source = SettingLine("# source: {directory: incoming/" + feed.name + "}",
                                           "without one, push with `weir ingest`");
    Json& added = draft.Add(feed.name, source, profile, ProposeRules(files, feed.files, {}));
    added.Set("files", feed.files.size());
    added.Set("learn", LearnCommand(files, feed, request.paths));
  }
}

std::string AddressInConfig(const InitRequest& request) {
  const table::Address& address = request.table->address;
  const std::string url = fmt::format("\"${{{}}}\"", kUrlVariable);
  if (address.kind == table::Address::Kind::kPostgres) return "postgres: " + url;
  if (!address.is_file()) return fmt::format("adbc: {}\n      uri: {}", ConfigQuote(address.driver), url);
  const std::filesystem::path folder = DirectoryName(AbsolutePath(request.config_path));
  return fmt::format("{}: {}", address.kind == table::Address::Kind::kDuckDb ? "duckdb" : "sqlite",
                     ConfigQuote(std::filesystem::proximate(address.location, folder).string()));
}

void DraftFromTable(FileSystem& files, const InitRequest& request, ConfigDraft& draft) {
  const table::Query& query = *request.table;
  const table::Exported exported = table::ExportFiles(query, /*by_day=*/true, "");
  if (!query.column.empty() && exported.last_start.empty())
    Fail(ErrorCode::kInvalid, "the column {} holds no times, so it cannot date the rows",
         Printable(query.column));
  std::string source = fmt::format("    source:\n      {}\n      table: {}\n", AddressInConfig(request),
                                   ConfigQuote(query.table));
  source += SettingLine("  every: 1d",
                        query.column.empty() ? "each run reads the whole table" : "each run is one batch");
  if (!query.column.empty()) {
    source += fmt::format(
        "      # Rows before `start` are history, for `weir learn`. The rest are delivered.\n"
        "      cursor: {{field: {}, start: {}}}\n",
        ConfigQuote(FieldPath().Key(exported.column).str()), ConfigQuote(exported.last_start));
  }
  const std::string name =
      request.feed.empty() ? FeedNameFor(query.table.substr(query.table.rfind('.') + 1)) : request.feed;
  Json& added =
      draft.Add(name, source, ProfileNewest(files, exported.files), ProposeRules(files, exported.files, {}));
  added.Set("table", query.table);
  added.Set("learn", query.column.empty() || exported.files.size() > 1 ? "weir learn " + name : "weir check");
}

void DraftFromTopic(const InitRequest& request, ConfigDraft& draft) {
  const TopicAddress& address = *request.topic;
  SampleTrail trail;
  const auto reader = SampleTopic(address, {.last = kInitNewestMessages}, request.read, trail);
  profile::Profile profile = profile::ProfileRecords(*reader);
  profile.CountSlots();
  if (draft.Skips(address.topic, profile)) return;

  draft.connections = fmt::format("\nkafka:\n  brokers: {}\n", ConfigQuote(address.connection.brokers));
  const Json access = Setting::Parse(request.access, "--kafka").AsJson();  // With each ${NAME} as written.
  for (const auto& [key, value] : access.members())
    draft.connections += fmt::format("  {}: {}\n", key, value.Dump());
  if (!request.registry.empty())
    draft.connections += fmt::format("registry: {}\n", ConfigQuote(request.registry));
  std::string source = SettingLine("source: {kafka: " + ConfigQuote(address.topic) + "}",
                                   "add `start: now` to skip what it has") +
                       SettingLine("log: kafka", "the topic is the log, so nothing is copied");
  if (reader->layout().binary())
    source += SettingLine("read: {format: confluent}", "schemas come from the registry");
  Json& added = draft.Add(request.feed.empty() ? FeedNameFor(address.topic) : request.feed, source, profile,
                          Json::Array());
  added.Set("messages", profile.records);
  added.Set("learn", "weir check");
}

}  // namespace

std::string ConfigQuote(std::string_view text) { return YamlQuote(ReplaceAll(text, "${", "$${")); }

std::string FeedNameFor(std::string_view words) {
  std::string name = ReplaceAll(words.substr(0, 90), "\"", "");
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  if (name.starts_with('-')) name[0] = '_';
  return name;
}

void CheckInitRequest(FileSystem& files, const InitRequest& request) {
  if (!request.overwrite && files.Stat(request.config_path)) {
    Fail(ErrorCode::kInvalid, "{} exists already. Add --force to replace it, or name another file with -c",
         request.config_path);
  }
  if (std::find(request.paths.begin(), request.paths.end(), "-") != request.paths.end()) {
    Fail(ErrorCode::kInvalid,
         "init reads its samples more than once, so save standard input to a file first");
  }
  if (FeedNameFor(request.feed) != request.feed)
    Fail(ErrorCode::kInvalid, "--feed takes up to 90 letters, digits, '_' and '-'");
}

Json ProposeRules(FileSystem& files, const std::vector<record::BatchFile>& history,
                  const config::FeedOptions& feed) {
  detect::RuleProposer proposer;
  for (const record::BatchFile& file : history) {
    if (record::CanReadTwice(files, file)) {
      proposer.Read(*record::ReadBatchFile(files, file, feed.read));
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
  ConfigDraft draft;
  if (request.table) {
    DraftFromTable(files, request, draft);
  } else if (request.topic) {
    DraftFromTopic(request, draft);
  } else {
    DraftFromFiles(files, request, draft);
  }
  if (draft.feeds.items().empty())
    Fail(ErrorCode::kInvalid, "no sample has a readable record. {}", draft.skipped.At(0).text());
  MakeDirectories(files, DirectoryName(request.config_path));
  WriteFile(files, request.config_path,
            fmt::format(kConfigTemplate, draft.feed_text, draft.product_text,
                        draft.feeds.At(0)["name"].text(), ConfigQuote(draft.metric_sql), draft.connections));
  Json result =
      Json::Object({{"config", request.config_path}, {"feeds", draft.feeds}, {"skipped", draft.skipped}});
  if (request.table && !request.table->address.is_file()) result.Set("variable", kUrlVariable);
  return result;
}

}  // namespace weir::service
