#include "sources/source.h"

#include <algorithm>
#include <tuple>

#include "base/files.h"
#include "base/text.h"
#include "net/endpoint.h"

namespace weir::sources {
namespace {

std::vector<SourceKind>& SourceKinds() {
  static std::vector<SourceKind> kinds;
  return kinds;
}

[[noreturn]] void RefuseSource(const Setting& source) {
  std::vector<std::string> keys;
  std::vector<std::string> examples;
  for (const SourceKind& kind : SourceKinds()) {
    keys.push_back(kind.key);
    if (!kind.example.empty()) examples.push_back(fmt::format("{{{}: {}}}", kind.key, kind.example));
  }
  if (!source.is_map()) source.Refuse(fmt::format("expected {} or {{kafka: TOPIC}}", Join(examples, ", ")));
  keys.emplace_back("kafka");
  const std::string problem = "needs one of " + ListInWords(keys);
  keys.emplace_back("every");
  source.AllowKeys(keys);
  source.Refuse(problem);
}

}  // namespace

const std::string& SourceContext::PrepareSpool() const {
  MakeDirectories(files, DirectoryName(spool_path));
  return spool_path;
}

SourceRegistration::SourceRegistration(SourceKind kind) {
  SourceKinds().push_back(std::move(kind));
  std::ranges::sort(SourceKinds(), {}, [](const SourceKind& each) { return std::tie(each.rank, each.key); });
}

std::unique_ptr<Source> MakeSource(const Setting& source) {
  if (!source) return nullptr;
  if (!source.is_map()) RefuseSource(source);
  if (source.Has("kafka")) return nullptr;
  for (const SourceKind& kind : SourceKinds()) {
    if (!source.Has(kind.key)) continue;
    std::unique_ptr<Source> made = kind.make(source);
    if (source["every"]) net::ParseInterval(source["every"]);
    return made;
  }
  RefuseSource(source);
}

}  // namespace weir::sources
