#pragma once

#include <cstddef>

// What a reader takes. docs/limits.md states these to users.
namespace weir::record {

inline constexpr size_t kMaxRecordMiB = 16;
inline constexpr size_t kMaxRecordBytes = kMaxRecordMiB << 20;
inline constexpr int kMaxDepth = 100;
inline constexpr size_t kMaxFields = 20000;
inline constexpr size_t kMaxPathBytes = 2048;
inline constexpr size_t kMaxBinaryValues = 2000000;  // In one record of a binary format.
inline constexpr size_t kMaxAvroBlockMiB = 64;
inline constexpr size_t kMaxColumnarMiB = 512;  // What Arrow may hold of one file at a time.
inline constexpr size_t kMaxWorkbookMiB = 128;  // The file, and its shared strings.
// Beyond kFreeUnpackedMiB, how many times its size a batch may come to.
inline constexpr size_t kFreeUnpackedMiB = 256;
inline constexpr size_t kMaxArchiveRatio = 500;
inline constexpr size_t kMaxColumnarRatio = 10000;  // As JSON, which repeats each name.
// How much of a record beyond kMaxRecordBytes is shown as Record::raw.
inline constexpr size_t kExcerptBytes = 1024;
// Every reader keeps this many readable bytes after the text of a cell, unless it is empty.
inline constexpr size_t kCellPadding = 16;

}  // namespace weir::record
