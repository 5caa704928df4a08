#include "service/sample_feeds.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "record/reader.h"

namespace weir::service {
namespace {

bool IsOneOf(const std::string& word, std::string_view words) {
  const std::vector<std::string> listed = Split(words, ' ');
  return std::find(listed.begin(), listed.end(), ToLower(word)) != listed.end();
}

// `orders` for `orders-2020-11-09`; empty when a name is only a date or a number.
std::string WordsOfName(std::string name) {
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  std::vector<std::string> words;
  for (std::string word : Split(name, ' ')) {
    word.resize(std::min(word.find_first_of("0123456789"), word.size()));
    const bool filler =
        IsOneOf(word,
                "jan feb mar apr may jun jul aug sep oct nov dec january february march april june "
                "july august september october november december day part batch sample samples "
                "batches files data history in incoming raw tmp");
    if (word.size() > 1 && !filler) words.push_back(ToLower(word));
  }
  return Join(words, "_").substr(0, 60);
}

std::set<FieldPath> FirstFields(FileSystem& files, const record::BatchFile& file) {
  constexpr int kRecordsToGlance = 50;
  const auto reader = record::ReadBatchFile(files, file);
  record::Record record;
  for (int count = 0; count < kRecordsToGlance && reader->Next(record);) ++count;
  std::set<FieldPath> fields;
  for (record::FieldId id = 1; id < reader->fields().size(); ++id) fields.insert(reader->fields().path(id));
  return fields;
}

struct SampleGroup {
  SampleFeed feed;
  std::string folder;
  std::set<std::string> words;
  std::set<FieldPath> fields;

  bool HasMostly(const std::set<FieldPath>& others) const {
    const size_t shared = std::count_if(others.begin(), others.end(),
                                        [&](const FieldPath& field) { return fields.contains(field); });
    return shared * 5 >= std::max(fields.size(), others.size()) * 4;
  }

  std::string Name() const {
    std::string of_folder = WordsOfName(BaseName(folder));
    if (of_folder.empty()) of_folder = WordsOfName(BaseName(DirectoryName(folder)));
    const std::string& of_files = *words.begin();
    if (words.size() == 1 && !of_files.empty()) return of_files;
    return of_folder.empty() ? "feed" : of_folder;
  }
};

}  // namespace

std::vector<SampleFeed> GroupSamples(FileSystem& files, const std::vector<std::string>& paths,
                                     const std::string& only_name) {
  std::vector<record::BatchFile> all = record::ListBatchFiles(files, paths);
  if (all.empty()) Fail(ErrorCode::kInvalid, "there is no sample file in {}", ListInWords(paths));
  if (!only_name.empty()) return {{only_name, std::move(all)}};

  std::vector<SampleGroup> groups;
  for (record::BatchFile& file : all) {
    const std::string folder = record::TableFolder(AbsolutePath(file.path));
    const std::string words = WordsOfName(record::Stem(BaseName(file.path)));
    auto group = std::find_if(groups.begin(), groups.end(), [&](const SampleGroup& known) {
      return known.words.contains(words) && (known.folder == folder || !words.empty());
    });
    if (group == groups.end()) {
      std::set<FieldPath> fields = FirstFields(files, file);
      group = std::find_if(groups.begin(), groups.end(), [&](const SampleGroup& known) {
        return known.folder == folder && known.HasMostly(fields);
      });
      if (group == groups.end())
        group = groups.insert(group, {.folder = folder, .fields = std::move(fields)});
    }
    group->words.insert(words);
    group->feed.files.push_back(std::move(file));
  }

  std::vector<SampleFeed> feeds;
  std::set<std::string> taken;
  for (SampleGroup& group : groups) {
    group.feed.name = group.Name();
    for (int number = 2; !taken.insert(group.feed.name).second; ++number) {
      group.feed.name = fmt::format("{}_{}", group.Name(), number);
    }
    feeds.push_back(std::move(group.feed));
  }
  return feeds;
}

}  // namespace weir::service
