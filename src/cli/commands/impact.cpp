#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"

namespace weir::cli {
namespace {

std::string NameOfHop(const Json& hop) {
  if (hop["column"].is_null()) return hop["name"].text();
  return fmt::format("{}: {}", hop["name"].text(), hop["column"].text());
}

std::string NoteOnHop(const Json& hop) {
  std::vector<std::string> notes;
  if (!hop["certain"].AsBool()) notes.emplace_back("perhaps");
  if (hop["filter_or_join"].AsBool()) notes.emplace_back("filter or join");
  if (!hop["job"].is_null() && hop["job"] != hop["asset"]) notes.push_back("by " + hop["job"].text());
  return Join(notes, ", ");
}

std::string OwnersNote(const Json& owned) {
  return owned["owners"].items().empty() ? "" : fmt::format(" ({})", Join(owned["owners"].AsStrings(), ", "));
}

void PrintImpact(const Json& impact) {
  if (!impact["note"].is_null()) PrintLine(impact["note"].text());
  Say("If {} of {} changes:", impact["field"].text(), impact["feed"].text());
  if (impact["products"].items().empty()) Say("No product reads {}.", impact["feed"].text());
  const std::pair<const char*, const char*> kGroups[] = {{"affected", "Affected"},
                                                         {"unknown", "In doubt, and so held too"},
                                                         {"passes", "Only passing it on, and so not held"},
                                                         {"unaffected", "Unaffected"}};
  for (const auto& [verdict, heading] : kGroups) {
    bool first = true;
    for (const Json& product : impact["products"].items()) {
      if ((product["passes"].AsBool() ? "passes" : product["verdict"].text()) != verdict) continue;
      if (std::exchange(first, false)) {
        PrintLine();
        PrintLine(heading);
      }
      Say("  {}{}", product["name"].text(), OwnersNote(product));
      const std::vector<Json>& path = product["path"].items();
      if (path.empty() || !product["doubt"].is_null()) Say("    {}", product["reason"].text());
      for (const Json& hop : path) {
        const std::string note = NoteOnHop(hop);
        Say("    {}{}{}", &hop == &path.front() ? "" : "-> ", NameOfHop(hop),
            note.empty() ? "" : "  (" + note + ")");
      }
    }
  }
  if (!impact["undeclared"].items().empty()) {
    PrintLine();
    PrintLine("In doubt, and beyond any hold");
  }
  for (const Json& reader : impact["undeclared"].items()) {
    Say("  {}", reader["name"].text());
    Say("    {}", reader["reason"].text());
  }
  std::vector<std::string> others;
  for (const Json& asset : impact["assets"].items()) {
    if (!asset["products"].items().empty()) continue;
    others.push_back(asset["name"].text() + OwnersNote(asset) +
                     (asset["certain"].AsBool() ? "" : ", perhaps"));
  }
  if (!others.empty()) {
    PrintLine();
    PrintLine("Other assets that it reaches");
  }
  for (const std::string& line : others) Say("  {}", line);
  if (!impact["sources"].items().empty()) PrintLine();
  for (const Json& source : impact["sources"].items()) {
    if (!source["read_at"].is_null())
      Say("{} was read at {}.", source["source"].text(), source["read_at"].text());
  }
}

// Anything that Mermaid or HTML could read as syntax becomes a character code.
std::string MermaidLabel(std::string_view text) {
  std::string label = "\"";
  for (const char c : Printable(text)) {
    label += std::string_view("\"#&<>`%|\\$").find(c) == std::string_view::npos ? std::string(1, c)
                                                                                : fmt::format("#{};", int{c});
  }
  return label + "\"";
}

class ImpactDiagram {
 public:
  std::string Draw(const Json& impact) {
    const std::string start =
        Node("", "[" + MermaidLabel(impact["feed"].text() + ": " + impact["field"].text()) + "]");
    for (const Json& asset : impact["assets"].items()) DrawPath(start, asset["path"]);
    for (const Json& product : impact["products"].items()) {
      const std::string& verdict = product["verdict"].text();
      const std::string label =
          fmt::format("{}{}: {}{}", product["name"].text(), OwnersNote(product), verdict,
                      product["passes"].AsBool()   ? ", passes it on"
                      : product["doubt"].is_null() ? ""
                                                   : ", lineage " + product["doubt"].text());
      const std::string node =
          Node("product " + product["name"].text(), "([" + MermaidLabel(label) + "]):::" + verdict);
      if (verdict != "unaffected") Edge(DrawPath(start, product["path"]), node, verdict == "affected", "");
    }
    return "flowchart LR\n" + lines_ +
           "  classDef affected stroke:#c00,stroke-width:2px\n"
           "  classDef unknown stroke:#c80,stroke-dasharray:4\n"
           "  classDef unaffected stroke:#080\n";
  }

 private:
  std::string DrawPath(std::string node, const Json& path) {
    for (size_t i = 1; i < path.items().size(); ++i) {
      const Json& hop = path.At(i);
      std::string next =
          Node(Json::Array({hop["asset"], hop["column"]}).Dump(), "[" + MermaidLabel(NameOfHop(hop)) + "]");
      Edge(node, next, hop["certain"].AsBool(), NoteOnHop(hop));
      node = std::move(next);
    }
    return node;
  }

  std::string Node(const std::string& key, const std::string& shape) {
    const auto [node, added] = nodes_.try_emplace(key, fmt::format("n{}", nodes_.size()));
    if (added) lines_ += fmt::format("  {}{}\n", node->second, shape);
    return node->second;
  }

  void Edge(const std::string& from, const std::string& to, bool certain, const std::string& note) {
    const std::string line = fmt::format("  {} {}{} {}\n", from, certain ? "-->" : "-.->",
                                         note.empty() ? "" : "|" + MermaidLabel(note) + "|", to);
    if (edges_.insert(line).second) lines_ += line;
  }

  std::map<std::string, std::string> nodes_;
  std::set<std::string> edges_;
  std::string lines_;
};

int RunImpact(const Invocation& invocation) {
  const Json impact = Session(invocation).Call("impact");
  PrintResult(invocation, impact, [&] {
    if (invocation.format == "mermaid") return PrintDocument(ImpactDiagram().Draw(impact));
    PrintImpact(impact);
  });
  return kExitFine;
}

const CommandRegistration kImpactCommand({
    .words = "impact",
    .help = "Show who a change of one field would affect, by which path, and who owns them",
    .arguments = {{"FEED", "The feed", Argument::Type::kText, true},
                  {"FIELD", "The field; after a rename, its old name", Argument::Type::kText, true}},
    .extra_formats = {"mermaid"},
    .run = RunImpact,
});

}  // namespace
}  // namespace weir::cli
