#include "base/text.h"
#include "outbound/alerts/render.h"

namespace weir::outbound {
namespace {

constexpr size_t kMostChatSections = 10;

std::string EscapeForSlack(std::string_view text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

// Slack's limits count the escaped text, and a cut must not fall inside an entity.
template <typename TopicBatch>
std::string FitForSlack(size_t max_bytes, const TopicBatch& cut) {
  for (size_t budget = max_bytes;; budget = budget * 3 / 4) {
    std::string text = EscapeForSlack(cut(budget));
    if (text.size() <= max_bytes) return text;
  }
}

Json SlackPlain(std::string text) {
  return Json::Object({{"type", "plain_text"}, {"text", std::move(text)}, {"emoji", false}});
}

Json SlackMarkup(std::string text) {
  return Json::Object({{"type", "mrkdwn"}, {"text", std::move(text)}, {"verbatim", true}});
}

Json SlackSection(Json text) { return Json::Object({{"type", "section"}, {"text", std::move(text)}}); }

Json TeamsRun(std::string text) { return Json::Object({{"type", "TextRun"}, {"text", std::move(text)}}); }

Json TeamsParagraph(Json runs) {
  return Json::Object({{"type", "RichTextBlock"}, {"inlines", std::move(runs)}});
}

// A TextRun knows no Markdown, but it does expand {{DATE(...)}} and {{TIME(...)}}.
std::string DefuseTemplates(std::string_view text) {
  return ReplaceAll(ReplaceAll(text, "{{DATE", "{ {DATE"), "{{TIME", "{ {TIME");
}

Json TeamsBody(const Message& message, size_t section_bytes) {
  Json title = TeamsRun(DefuseTemplates(OneLine(message.title, 300)));
  title.Set("weight", "Bolder");
  title.Set("size", "Medium");
  if (message.status == Message::Status::kResolved) title.Set("color", "Good");
  if (message.status == Message::Status::kFiring) {
    title.Set("color", message.severity == detect::Severity::kBreaking ? "Attention" : "Warning");
  }
  Json body = Json::Array({TeamsParagraph(Json::Array({title}))});
  for (size_t i = 0; i < message.sections.size() && i < kMostChatSections; ++i) {
    const Message::Section& section = message.sections[i];
    Json label = TeamsRun(section.label + ": ");
    label.Set("weight", "Bolder");
    Json runs = Json::Array({label});
    for (const std::string& line : Split(SectionText(section, section_bytes), '\n')) {
      Json& run = runs.Push(TeamsRun(DefuseTemplates(line)));
      if (section.commands) run.Set("fontType", "Monospace");
      body.Push(TeamsParagraph(runs));
      runs = Json::Array();
    }
  }
  return body;
}

Json SlackBlocks(const Message& message, size_t section_bytes) {
  constexpr size_t kHeaderBytes = 150;
  Json blocks = Json::Array();
  const std::string title =
      FitForSlack(kHeaderBytes, [&](size_t bytes) { return OneLine(message.title, bytes); });
  blocks.Push(Json::Object({{"type", "header"}, {"text", SlackPlain(title)}}));
  for (size_t i = 0; i < message.sections.size() && i < kMostChatSections; ++i) {
    const Message::Section& section = message.sections[i];
    const std::string text =
        FitForSlack(section_bytes, [&](size_t bytes) { return SectionText(section, bytes); });
    if (section.commands) {
      blocks.Push(
          SlackSection(SlackMarkup("*" + section.label + "*\n```" + ReplaceAll(text, "`", "'") + "```")));
    } else {
      // Slack has no escape for *, _ and ~, so feed text goes where they mean nothing.
      blocks.Push(SlackSection(SlackPlain(section.label + (section.lines.size() > 1 ? ":\n" : ": ") + text)));
    }
  }
  if (!message.url.empty()) {
    blocks.Push(SlackSection(
        SlackMarkup("<" + EscapeForSlack(ReplaceAll(message.url, "|", "%7C")) + "|Open in Weir>")));
  }
  return blocks;
}

// Shortens the sections until the whole fits.
Json FitForChat(Json (*render)(const Message&, size_t), const Message& message, size_t section_bytes,
                size_t whole_bytes) {
  Json whole = render(message, section_bytes);
  while (whole.Dump().size() > whole_bytes && section_bytes > 75) whole = render(message, section_bytes /= 2);
  return whole;
}

}  // namespace

// Slack documents 3,000 characters for a section, and is reported to refuse about 13,000 in all.
Json RenderSlack(const Message& message) {
  return Json::Object({{"text", EscapeForSlack(OneLine(message.title, 500))},
                       {"mrkdwn", false},
                       {"blocks", FitForChat(SlackBlocks, message, 2900, 12'000)}});
}

// Teams documents 28 KB, and is reported to refuse about 21.
Json RenderTeams(const Message& message) {
  Json body = FitForChat(TeamsBody, message, 2400, 19'000);
  Json card = Json::Object({{"$schema", "http://adaptivecards.io/schemas/adaptive-card.json"},
                            {"type", "AdaptiveCard"},
                            {"version", "1.2"},
                            {"body", std::move(body)}});
  if (!message.url.empty()) {
    card.Set("actions", Json::Array({Json::Object(
                            {{"type", "Action.OpenUrl"}, {"title", "Open in Weir"}, {"url", message.url}})}));
  }
  const Json attachment = Json::Object({{"contentType", "application/vnd.microsoft.card.adaptive"},
                                        {"contentUrl", nullptr},
                                        {"content", card}});
  return Json::Object({{"type", "message"}, {"attachments", Json::Array({attachment})}});
}

}  // namespace weir::outbound
