#include "service/schemas/contract_check.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "detect/contract/declared_checks.h"
#include "record/batch_files.h"
#include "service/schemas/compat_sources.h"

namespace weir::service {
namespace {

bool NamesASchemaFile(std::string_view path) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{".avsc", ".proto", ".desc", ".binpb",
                                                                     ".protoset", "schema.json"},
                             [&](std::string_view ending) { return path.ends_with(ending); });
}

std::vector<detect::Finding> HoldSchemaToContract(const schema::Contract& contract,
                                                  const schema::Source& source, const std::string& message) {
  std::vector<detect::Finding> findings;
  for (const schema::Shortfall& shortfall : Shortfalls(contract, OutlineOf(source, message))) {
    findings.push_back(
        {.kind = detect::Kind::kRuleViolated,
         .severity = shortfall.breaking ? detect::Severity::kBreaking : detect::Severity::kWarning,
         .field = shortfall.field,
         .batch = BaseName(source.name),
         .message = shortfall.message});
  }
  return findings;
}

std::vector<detect::Finding> HoldBatchToContract(const std::shared_ptr<const schema::Contract>& contract,
                                                 FileSystem& files, const record::BatchFile& file, Time now) {
  detect::Options options;
  ApplyContract(*contract, options);
  const auto check = MakeContractCheck(contract, options);
  const auto reader = record::ReadBatchFile(files, file);
  const auto observer = check->MakeObserver();
  observer->Begin(*reader);
  std::optional<detect::Finding> unchecked;
  uint64_t readable = 0;
  for (record::Record record; reader->Next(record);) {
    if (record.readable()) {
      observer->Observe(record);
      ++readable;
    } else if (!unchecked) {
      unchecked = {.kind = detect::Kind::kUnreadable,
                   .line = record.line,
                   .message = fmt::format("line {} can't be read: {}", record.line, record.problem)};
    }
  }
  if (readable == 0 && !unchecked)
    unchecked = {.kind = detect::Kind::kCheckFailed, .message = "there are no records to check"};
  check->Take({.name = file.name, .date = file.date, .arrived = now}, *observer->Finish());
  std::vector<detect::Finding> findings = check->Judge(now, {});
  std::erase_if(findings, [](const detect::Finding& finding) {
    return finding.subject.starts_with("contract: unenforced");
  });
  if (unchecked) {
    unchecked->severity = detect::Severity::kBreaking;
    unchecked->batch = file.name;
    findings.push_back(std::move(*unchecked));
  }
  return findings;
}

}  // namespace

Json DescribeContractFile(FileSystem& files, const std::string& path, const std::string& object) {
  const std::string text = ReadFile(files, path);
  Json objects = Json::Array();
  for (const schema::Contract& contract : object.empty()
                                              ? schema::ParseEveryObject(text, path)
                                              : std::vector{schema::ParseContract(text, path, object)}) {
    objects.Push(ToJson(contract));
  }
  return Json::Object({{"objects", objects}});
}

Json CheckAgainstContract(FileSystem& files, const Clock& clock, const Json& arguments) {
  const std::string& file = arguments["contract"].text();
  const auto contract = std::make_shared<const schema::Contract>(
      schema::ParseContract(ReadFile(files, file), file, arguments["object"].text()));
  const auto language = LanguageArgument(arguments["type"]);
  Json findings = Json::Array();
  bool passed = true;
  const auto add = [&](const std::string& path, const std::vector<detect::Finding>& found) {
    for (const detect::Finding& finding : found) findings.Push(ToJson(finding)).Set("path", path);
    passed =
        passed && std::ranges::count(found, detect::Severity::kBreaking, &detect::Finding::severity) == 0;
  };
  for (const std::string& path : arguments["path"].AsStrings()) {
    if (language || NamesASchemaFile(path)) {
      add(path,
          HoldSchemaToContract(*contract, ReadSource(files, path, language, arguments["include"].AsStrings()),
                               arguments["message"].text()));
      continue;
    }
    const std::vector<record::BatchFile> batches = record::ListBatchFiles(files, {path});
    if (batches.empty()) Fail(ErrorCode::kNotFound, "{} holds no files to check", path);
    for (const record::BatchFile& batch : batches)
      add(batch.path, HoldBatchToContract(contract, files, batch, clock.Now()));
  }
  return Json::Object(
      {{"passed", passed}, {"findings", findings}, {"unenforced", ToJson(*contract)["unenforced"]}});
}

}  // namespace weir::service
