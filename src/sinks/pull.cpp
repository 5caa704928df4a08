#include "base/error.h"
#include "deliver/sink.h"

namespace weir::sinks {
namespace {

// Only marks the product. deliver/pull.h serves its reader.
class PullSink final : public deliver::Sink {
 public:
  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    Fail(ErrorCode::kInvalid, "{} is pulled, so nothing can be written to it", outgoing.product);
  }
  config::SinkTraits traits() const override { return {.pulled = true}; }
};

const deliver::SinkRegistration kPullSink("pull", [](const Setting& sink) {
  sink.AllowKeys({"pull"});
  if (!sink.Require("pull").AsBool()) sink.Refuse("write {pull: true}, or leave `sink` out");
  return std::make_shared<PullSink>();
});

}  // namespace

}  // namespace weir::sinks
