#pragma once

#include "flow/inspection.h"

namespace weir::flow {

// The latest messages of the feed's topic, in small pieces and roughly in the order of their time.
std::vector<Lesson> LessonsOfTopic(const FeedOptions& feed);

}  // namespace weir::flow
