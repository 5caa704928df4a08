#pragma once

#include "service/charts/window.h"

// docs/console.md describes both results.
namespace weir::service {

// What each field held in each column, and the versions of the feed's shape.
Json FieldMap(const Window& window);

// The measures of one field, each with its usual band. With no field, those of the whole feed.
Json Measures(Window window, const std::string& field, bool sensitive);

}  // namespace weir::service
