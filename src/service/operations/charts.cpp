#include <algorithm>

#include "base/error.h"
#include "service/charts/charts.h"
#include "service/outcome.h"
#include "service/workspace.h"
#include "view/sensitive.h"

namespace weir::service {
namespace {

const Parameter kAroundParameter{"around", "Instead of the latest, those around the batch with this sequence",
                                 Parameter::Type::kInteger};
const Parameter kHistorySpanParameter{"by",
                                      "`batch` for the latest batches (the default), or `day` for a year"};

Window WindowOf(const Call& call) {
  const std::string& feed = call.workspace.options().Feed(call.Text("feed")).name;
  const std::string& by = call.Text("by");
  if (!by.empty() && by != "batch" && by != "day")
    Fail(ErrorCode::kInvalid, "`by` is `batch` or `day`, not '{}'", by);
  const Time now = call.workspace.clock().Now();
  if (const int64_t around = call.arguments["around"].IntOr(0); around > 0)
    return Window::Around(call.workspace.tables(), feed, {around}, now);
  return Window::Latest(call.workspace.tables(), feed,
                        by == "day" ? Window::Span::kDay : Window::Span::kBatch, now);
}

Json ShowHistory(const Call& call) {
  if (call.Text("field").empty()) return Measures(WindowOf(call), "", false);
  const FieldPath field = FieldPath::Parse(call.Text("field"));
  const std::vector<FieldPath> sensitive =
      view::SensitivePaths(call.workspace.options(), call.workspace.tables(), call.Text("feed"));
  return Measures(WindowOf(call), field.str(),
                  std::any_of(sensitive.begin(), sensitive.end(),
                              [&](const FieldPath& path) { return path.Covers(field); }));
}

const OperationRegistration kHistoryOperations{
    {.name = "feed.map",
     .summary = "What each field held over time, and the versions of the feed's shape",
     .role = Role::kRead,
     .route = "GET /v1/feeds/{feed}/map",
     .parameters = {kFeedParameter, kHistorySpanParameter, kAroundParameter},
     .run = [](const Call& call) { return FieldMap(WindowOf(call)); }},
    {.name = "feed.history",
     .summary = "A feed's volume, or one field's measures, over time and beside the usual band",
     .role = Role::kRead,
     .route = "GET /v1/feeds/{feed}/history",
     .parameters = {kFeedParameter,
                    {"field", "The field; without it, the feed's volume"},
                    kHistorySpanParameter,
                    kAroundParameter},
     .run = ShowHistory},
};

}  // namespace
}  // namespace weir::service
