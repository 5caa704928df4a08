#pragma once

#include <map>
#include <string>

#include "base/bytes.h"
#include "control/batches.h"

// A stream's pieces as JSON Lines: a line for each request, or for each Kafka message. docs/buckets.md has
// the fields.
namespace weir::log {

using BundlePieces = std::map<Sequence, std::string>;  // Each batch's bytes. An empty one has no entry.

// Throws Error(kCorrupt) unless the lines read back as `bytes`.
std::string BundleLines(const control::Batch& batch, const std::string& bytes);
BundlePieces ReadBundle(std::string_view lines);  // Throws Error(kInvalid).

std::string Gzip(std::string_view bytes);
std::string Gunzip(std::unique_ptr<ByteSource> bytes);  // Throws Error(kInvalid) if it is not whole.

}  // namespace weir::log
