#include "server/edit/key_selection.h"

#include "server/model/error.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"

namespace pegbar::edit {

absl::StatusOr<KeySelection> SelectKeys(Transaction& transaction,
                                        const v1::ChannelSelector& channels,
                                        const v1::FrameRange* range) {
  const model::Snapshot& snapshot = transaction.snapshot();
  KeySelection selection;
  ASSIGN_OR_RETURN(selection.animation, model::FindAnimation(snapshot, channels.animation()));
  ASSIGN_OR_RETURN(const std::vector<model::RecordPtr> chosen,
                   model::SelectChannels(snapshot, *selection.animation, channels));
  if (chosen.empty()) {
    std::vector<std::string> names;
    for (const auto* list :
         {&channels.paths(), &channels.subtrees(), &channels.patterns(), &channels.sets()}) {
      names.insert(names.end(), list->begin(), list->end());
    }
    return model::NotFound(
        model::Describe(*selection.animation), " has no channel",
        names.empty() ? "s" : model::Text(" at ", model::ListNames(names)),
        channels.layer().empty() ? "" : model::Text(" in layer ", model::Quoted(channels.layer())));
  }
  for (const model::RecordPtr& channel : chosen) {
    ASSIGN_OR_RETURN(const model::KeySpan keys, model::KeyTree(snapshot, *channel).Select(range));
    if (keys.size() > 0) selection.items.push_back({channel, keys});
    selection.key_count += keys.size();
  }
  if (range && selection.items.empty()) {
    transaction.Warn(model::Text("the chosen channels have no keys from frame ", range->start(),
                                 " to ", range->end()));
  }
  return selection;
}

}  // namespace pegbar::edit
