#pragma once

#include "time/time.h"

// Schedules are kept in wall-clock time, so that they outlast a process. That clock can be set back.
namespace weir {

// Whether `due`, which was at most `longest` away when it was set, is still to come. One that is
// further off was set by a clock that has since gone back, and is not waited for.
inline bool IsStillWaiting(Time now, Time due, Duration longest) { return now < due && due - now <= longest; }

// Whether `period` has gone by since `last`, or the clock has gone back by as much.
inline bool HasElapsed(Time now, Time last, Duration period) {
  return std::chrono::abs(now - last) >= period;
}

}  // namespace weir
