#pragma once

#include <memory>
#include <string>

#include "config/options.h"
#include "control/tables.h"
#include "log/log.h"

namespace weir::log {

// Reads the batches of feeds whose log is their topic, and keeps those that were read lately at hand.
class TopicLog final : public Log {
 public:
  TopicLog(const config::Options& options, control::Tables& tables);
  ~TopicLog() override;

  bool Keeps(const control::Batch& batch) override;
  std::unique_ptr<ByteSource> Open(const control::Batch& batch) override;
  std::unique_ptr<ByteSource> OpenIfAtHand(const control::Batch& batch) override;
  // For a batch that was just read from its topic, so that it is fetched once.
  void Remember(const control::Batch& batch, std::shared_ptr<const std::string> bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::log
