#include "base/files.h"
#include "base/text.h"
#include "record/lake_table.h"
#include "sources/source.h"

namespace weir::sources {
namespace {

// The state is {commit, after}: the last one that landed, and the setting that it was reached under.
class LakeSource final : public Source {
 public:
  LakeSource(const Setting& source, const std::string& format) {
    source.AllowKeys({format, "after", "every"});
    const Setting location = source.Require(format);
    table_ = {format, record::IsBucketUrl(location.AsString()) ? location.AsString() : location.AsPath()};
    if (source["after"]) after_ = std::to_string(source["after"].AsInt());
  }

  std::vector<SourceNotice> Fetch(const SourceContext& context, SourceIntake& intake) const override {
    constexpr int64_t kCommitsAtOnce = 50;
    const Json state = intake.State();
    record::LakeReading reading{.after = after_,
                                .most = kCommitsAtOnce,
                                .scratch = DirectoryName(context.spool_path),
                                .cancel = context.cancel};
    if (!state["commit"].is_null() && (!after_ || state["after"] == after_))
      reading.after = state["commit"].text();
    for (bool more = true; more;) {
      const std::vector<record::LakeCommit> commits = record::ReadCommits(table_, reading);
      for (const record::LakeCommit& commit : commits) {
        const Json next = Json::Object({{"commit", commit.id}, {"after", after_}});
        commit.file ? intake.Land(commit.file->name, *commit.file->download(), next) : intake.Save(next);
        reading.after = commit.id;
      }
      more = std::ssize(commits) == kCommitsAtOnce;
    }
    return {};
  }

  std::optional<std::string> Check(const SourceContext& context) const override {
    record::ReadCommits(table_, {.most = 0, .scratch = DirectoryName(context.spool_path)});
    return fmt::format("the log of {} can be read", table_.location);
  }

  Duration default_every() const override { return std::chrono::minutes(5); }

 private:
  record::LakeTable table_;
  std::optional<std::string> after_;
};

const SourceRegistration kDeltaSource({.key = "delta", .make = [](const Setting& source) {
                                         return std::make_unique<LakeSource>(source, "delta");
                                       }});
const SourceRegistration kIcebergSource({.key = "iceberg", .make = [](const Setting& source) {
                                           return std::make_unique<LakeSource>(source, "iceberg");
                                         }});

}  // namespace
}  // namespace weir::sources
