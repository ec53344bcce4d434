#include "tests/support/sandbox.h"

#include "absl/strings/escaping.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"
#include "server/tools/apply.h"

namespace pegbar::testing {

using model::Text;

edit::Edits Edits(const std::vector<std::string>& texts) {
  edit::Edits edits;
  for (const std::string& text : texts) *edits.Add() = Parse<v1::Edit>(text);
  return edits;
}

std::vector<std::string> NewShot() {
  return {"create_data_block { data_block { name: 'shot' animation {} } }",
          "create_slot { animation: 'shot' }", AddLayer("base")};
}

std::string AddLayer(const std::string& name, const std::string& settings) {
  return Text("create_layer { animation: 'shot' layer { name: '", name, "' ", settings, " } }");
}

std::string SetKeys(const std::string& layer, const std::string& path, const std::string& keys) {
  return Text("set_keys { channel { animation: 'shot' layer: '", layer, "' path: '",
              absl::CEscape(path), "' } keys { ", keys, " } }");
}

model::KeyRun KeysOf(const model::Snapshot& snapshot, const std::string& layer,
                     const std::string& path) {
  v1::ChannelSelector selector;
  selector.set_layer(layer);
  selector.add_paths(path);
  const auto channels =
      Must(SelectChannels(snapshot, *Must(FindAnimation(snapshot, "shot")), selector));
  if (channels.empty()) return model::KeyRun(1);
  const model::KeyTree tree(snapshot, *channels.front());
  return Must(tree.Read({0, tree.size()}));
}

std::vector<std::pair<double, float>> Points(const model::KeyRun& keys, int component) {
  std::vector<std::pair<double, float>> points;
  for (const curve::Key& key : keys.curve(component)) points.emplace_back(key.frame, key.value);
  return points;
}

absl::StatusOr<edit::Change> Sandbox::Try(const edit::Edits& edits) {
  edit::Transaction transaction(snapshot_);
  ASSIGN_OR_RETURN(results_, tools::Apply(transaction, edits));
  return Finish(std::move(transaction));
}

absl::StatusOr<edit::Change> Sandbox::Finish(edit::Transaction transaction) {
  warnings_ = transaction.warnings();
  ASSIGN_OR_RETURN(edit::Change change, std::move(transaction).Finish());
  snapshot_ = snapshot_.With(change.overlay);
  return change;
}

}  // namespace pegbar::testing
