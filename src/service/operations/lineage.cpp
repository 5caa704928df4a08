#include "base/error.h"
#include "base/text.h"
#include "contain/apply.h"
#include "service/outcome.h"
#include "service/task.h"
#include "service/topics/watching.h"
#include "service/workspace.h"
#include "view/input_doubt.h"
#include "view/new_names.h"

namespace weir::service {
namespace {

constexpr size_t kMaxLineageEventBytes = 32 << 20;

Json ShowImpact(const Call& call) {
  Workspace& workspace = call.workspace;
  const config::Options& options = workspace.options();
  const std::string& feed = options.Feed(call.Text("feed")).name;
  const FieldPath field = FieldPath::Parse(call.Text("field"));
  if (workspace.lock() && !workspace.serving()) workspace.lineage().Refresh(false);
  Json impact = workspace.lineage().Explain(feed, field);
  for (Json& product : impact.Find("products")->items()) {
    std::vector<std::string> owners = product["owners"].AsStrings();
    const std::string& owner = options.Product(product["name"].text()).owner;
    std::erase(owners, owner);
    if (!owner.empty()) owners.insert(owners.begin(), owner);
    product.Set("owners", owners);
    const auto doubt =
        view::DoubtAboutInputs(workspace.for_view(), options.Product(product["name"].text()), feed);
    if (doubt && product["verdict"].text() == "unaffected") {
      product.Set("verdict", "unknown");
      product.Set("doubt", "unbound");
      product.Set("reason", *doubt);
    }
    const std::optional<detect::Finding> renamed = view::UnderNewNames(
        workspace.for_view(), options.Product(product["name"].text()), feed, {.field = field});
    if (!renamed || product["verdict"].text() == "affected") continue;
    product.Set("verdict", "affected");
    product.Set("doubt", nullptr);
    product.Set("reason", fmt::format("it reads {}, which is the new name of {}",
                                      renamed->field.value().str(), field.str()));
  }
  impact.Set("undeclared", UndeclaredReaders(workspace, feed));
  impact.Set("note", DoubtAboutField(workspace.for_view(), feed, field));
  return impact;
}

std::vector<std::string> ProductsOnHold(const config::Options& options, control::Tables& tables) {
  std::vector<std::string> held;
  for (const config::ProductOptions& product : options.products) {
    if (!tables.incidents.EnforcedHolds(product.name).empty()) held.push_back(product.name);
  }
  return held;
}

// Reviews the holds after `change`, delivers, and says who that cleared and who is held.
Json AfterLineageChange(Workspace& workspace, const std::function<void()>& change) {
  std::vector<std::string> cleared = ProductsOnHold(workspace.options(), workspace.tables());
  change();
  contain::ApplyToOpen(workspace.for_contain(), incident::ReviewHolds());
  const std::vector<std::string> held = ProductsOnHold(workspace.options(), workspace.tables());
  for (const std::string& product : held) std::erase(cleared, product);
  Json result =
      Json::Object({{"sources", workspace.lineage().Sources()}, {"cleared", cleared}, {"held", held}});
  AdvanceInto(result, workspace);
  return result;
}

Json ConfirmLineage(const Call& call) {
  Workspace& workspace = call.workspace;
  return AfterLineageChange(workspace, [&] {
    workspace.lineage().Refresh(false);
    contain::ApplyToOpen(workspace.for_contain(), incident::ConfirmLineage{workspace.lineage().Basis()},
                         call.caller.name);
  });
}

Json ForgetJob(const Call& call) {
  return AfterLineageChange(call.workspace, [&] {
    const std::string& job = call.Text("job");
    call.workspace.database().Transaction([&] {
      if (!call.workspace.lineage().Forget(job)) {
        Fail(ErrorCode::kNotFound, "no event was posted for '{}'; a job is named job:NAMESPACE/NAME", job);
      }
      call.workspace.tables().Record({.type = control::EventType::kLineageForgotten,
                                      .actor = call.caller.name,
                                      .message = "Dropped the lineage of " + job});
    });
  });
}

Json ReadLineageBody(const Call& call) {
  std::string text;
  char buffer[16384];
  while (const size_t size = call.body->Read(buffer, sizeof buffer)) {
    text.append(buffer, size);
    if (text.size() > kMaxLineageEventBytes)
      Fail(ErrorCode::kInvalid, "send at most 32 MiB of events at a time");
  }
  return Json::Parse(text);
}

// In one transaction, so that no review of the holds sees the lineage before it is doubted.
void TakeLineage(const Call& call, const std::function<void()>& record) {
  call.workspace.locks().Decide([&] {
    record();
    if (!call.caller.may_clear_holds)
      contain::ApplyToOpen(call.workspace.for_contain(), incident::DoubtLineage(), call.caller.name);
  });
}

Json RecordLineageBatch(const Call& call) {
  const Json batch = ReadLineageBody(call);
  if (!batch.is_array()) Fail(ErrorCode::kInvalid, "a batch is a JSON array of events");
  const size_t received = batch.items().size();
  std::vector<Json> failed;
  TakeLineage(call, [&] {
    for (size_t index = 0; index < received; ++index) {
      try {
        call.workspace.lineage().Record(batch.At(index));
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kInvalid) throw;
        failed.push_back(Json::Object({{"index", index}, {"reason", error.what()}, {"retriable", false}}));
      }
    }
  });
  return Json::Object({{"status", failed.empty() ? "success" : "partial_success"},
                       {"summary", Json::Object({{"received", received},
                                                 {"successful", received - failed.size()},
                                                 {"failed", failed.size()}})},
                       {"failed_events", failed}});
}

const OperationRegistration kLineageOperations{
    {.name = "impact",
     .summary = "Who a change of one field would affect, by which path, and who owns them",
     .role = Role::kRead,
     .route = "GET /v1/feeds/{feed}/impact",
     .parameters = {{"feed", "The feed", Parameter::Type::kText, true},
                    {"field", "The field; after a rename, its old name", Parameter::Type::kText, true}},
     .run = ShowImpact},
    {.name = "lineage.refresh",
     .summary = "Read every source of lineage now, and resume the products that it clears",
     .role = Role::kOperate,
     .route = "POST /v1/lineage/refresh",
     .run =
         [](const Call& call) {
           return AfterLineageChange(call.workspace, [&] { call.workspace.lineage().Refresh(true); });
         }},
    {.name = "lineage.confirm",
     .summary = "Let edited bindings, field lists and posted events decide the holds for unknown lineage "
                "that began before them",
     .role = Role::kApprove,
     .route = "POST /v1/lineage/confirm",
     .run = ConfirmLineage},
    {.name = "lineage.forget",
     .summary = "Drop the lineage that a retired OpenLineage job posted",
     .role = Role::kApprove,
     .route = "POST /v1/lineage/forget",
     .parameters = {{"job", "As in job:NAMESPACE/NAME", Parameter::Type::kText, true}},
     .run = ForgetJob},
    {.name = "lineage.event",
     .summary = "Take one OpenLineage event",
     .role = Role::kIngest,
     .route = "POST /api/v1/lineage",
     .run =
         [](const Call& call) {
           const Json event = ReadLineageBody(call);
           TakeLineage(call, [&] { call.workspace.lineage().Record(event); });
           return Json::Object({{"status", "success"}});
         },
     .takes_body = true},
    {.name = "lineage.batch",
     .summary = "Take an array of OpenLineage events",
     .role = Role::kIngest,
     .route = "POST /api/v1/lineage/batch",
     .run = RecordLineageBatch,
     .takes_body = true},
};

// Holds are reviewed even when nothing was read, since events arrive and snapshots age meanwhile.
const TaskRegistration kLineageTask({.name = "lineage",
                                     .phase = Task::Phase::kPrepare,
                                     .pause = std::chrono::seconds(2),
                                     .run = [](const TaskRun& run) {
                                       if (run.workspace.lineage().options().feeds.empty()) return;
                                       run.workspace.lineage().Refresh(false, &run.stop);
                                       contain::ApplyToOpen(run.workspace.for_contain(),
                                                            incident::ReviewHolds());
                                     }});

}  // namespace
}  // namespace weir::service
