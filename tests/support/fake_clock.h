#pragma once

#include "time/time.h"

namespace weir::testing {

class FakeClock final : public Clock {
 public:
  Time Now() const override { return now_; }
  void Advance(Duration by) { now_ += by; }

 private:
  Time now_ = FromMillis(1767225600000);  // 2026-01-01
};

}  // namespace weir::testing
