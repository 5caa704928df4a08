#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "config/options.h"
#include "record/batch_files.h"
#include "service/topics/sample.h"
#include "table/export.h"

namespace weir::service {

struct InitRequest {
  std::string config_path;
  std::vector<std::string> paths;
  std::string feed;  // If set, every sample is of this feed.
  bool overwrite = false;
  // In place of files: a topic, how to read it, and the text of --kafka and --registry.
  std::optional<TopicAddress> topic;
  record::ReadOptions read;
  std::string access;
  std::string registry;
  std::optional<table::Query> table;  // In place of files.
};

// Writes a commented configuration, in observe mode, from sample files. It touches no state. Gives
// {config, feeds: [{name, files, fields, proposed_rules, learn}], skipped}, where `learn` is
// the command to run next and `skipped` lists files without a readable record. For a server's table,
// `variable` names the one that must hold its URL.
Json Init(FileSystem& files, const InitRequest& request);

void CheckInitRequest(FileSystem& files, const InitRequest& request);
std::string FeedNameFor(std::string_view words);
std::string ConfigQuote(std::string_view text);  // In weir.yaml, ${NAME} would read the environment.

// [{name, sql, support, yaml}]: the rules that these files obey, apart from those that the feed has.
Json ProposeRules(FileSystem& files, const std::vector<record::BatchFile>& history,
                  const config::FeedOptions& feed);

}  // namespace weir::service
