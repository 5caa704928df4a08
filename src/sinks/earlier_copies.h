#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sinks/file_form.h"

namespace weir::sinks {

// Finds in a directory or bucket what it got before a restore, of batches that have landed again since.
class EarlierCopies {
 public:
  using ListFolder = std::function<std::vector<std::string>()>;  // The names in the feed's folder.

  struct Names {
    std::string own;                 // To write it under. A request that is there keeps the name that it has.
    std::vector<std::string> alike;  // Files of its name. If one has its bytes too, it is there already.
  };

  // Each feed's folder is listed once at most, since what came before a restore gains no more.
  Names NamesOf(const FileForm& form, const deliver::OutgoingBatch& outgoing, const ListFolder& list);

 private:
  std::map<std::string, std::multimap<std::string, std::string>> by_feed_;
};

}  // namespace weir::sinks
