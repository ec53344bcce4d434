#include <algorithm>

#include "server/edit/apply.h"
#include "server/edit/fields.h"
#include "server/edit/pins.h"
#include "server/edit/strip_review.h"
#include "server/edit/strip_settings.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/layer_rules.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/modifiers.h"
#include "server/model/timing.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Describe;
using model::Id;
using model::RecordPtr;
using model::Text;

absl::Status AddStrip(Transaction& transaction, const DataBlock& animation, v1::Strip strip) {
  if (std::ssize(animation.Scan(model::kStripPrefix)) >= model::kMaxStrips) {
    return model::LimitExceeded(Describe(animation), " has the most strips that it may, ",
                                model::kMaxStrips);
  }
  FillDefaults(strip);
  const std::string key = model::StripKey(strip.id());
  records::Record record;
  *record.mutable_strip()->mutable_settings() = std::move(strip);
  return AddRecord(transaction, animation.id(), key, std::move(record));
}

// Writes the strip, of which the edit means to change those fields.
absl::Status Rewrite(Transaction& transaction, const Id& animation, v1::Strip strip,
                     const std::vector<std::string>& fields) {
  for (const std::string& field : fields) {
    transaction.footprint().AddField(animation, model::StripKey(strip.id()),
                                     "strip.settings." + field);
  }
  FillDefaults(strip);
  records::Record record;
  *record.mutable_strip()->mutable_settings() = std::move(strip);
  return transaction.Put(animation, std::move(record));
}

absl::Status AdoptSlots(Transaction& transaction, const Id& animation, v1::Reference source) {
  const model::Snapshot& snapshot = transaction.snapshot();
  RETURN_IF_ERROR(ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, source).status());
  ASSIGN_OR_RETURN(const model::Referent played, model::Follow(snapshot, source));
  const std::vector<RecordPtr> slots = played.block->Slots();
  absl::flat_hash_map<Id, Id> new_ids;
  for (const RecordPtr& slot : slots) new_ids[slot->slot().id()] = model::NewId();
  for (const RecordPtr& slot : slots) {
    v1::CreateSlot create;
    create.set_animation(animation);
    (*create.mutable_slot() = slot->slot()).set_id(new_ids[slot->slot().id()]);
    create.mutable_slot()->set_parent(new_ids[slot->slot().parent()]);
    if (slot->slot().has_skeleton()) {
      ASSIGN_OR_RETURN(*create.mutable_slot()->mutable_skeleton(),
                       Rebase(snapshot, played.snapshot, slot->slot().skeleton()));
    }
    if (slot->slot().has_rig()) {
      ASSIGN_OR_RETURN(*create.mutable_slot()->mutable_rig(),
                       Rebase(snapshot, played.snapshot, slot->slot().rig()));
    }
    RETURN_IF_ERROR(Apply(transaction, create).status());
  }
  return absl::OkStatus();
}

absl::Status TakeNamedRange(const model::Snapshot& snapshot, const BlockPtr& animation,
                            const std::string& name, v1::Strip& strip) {
  if (strip.has_source_range())
    return model::InvalidValue("give a source range or a named range, not both");
  model::Referent source{snapshot, animation};
  if (strip.has_animation()) {
    ASSIGN_OR_RETURN(source, model::Follow(snapshot, strip.animation().source()));
  }
  ASSIGN_OR_RETURN(const RecordPtr range, model::FindNamedRange(*source.block, name));
  *strip.mutable_source_range() = range->named_range().range();
  return absl::OkStatus();
}

// Keys after the cut are touched too, since a change to them would no longer play.
absl::Status CopyChannels(Transaction& transaction, const DataBlock& animation,
                          const v1::Strip& strip, const Id& to) {
  const Id& from = strip.id();
  const bool onward = !strip.has_source_range() && !animation.OwnChannel(from, model::kTimePath);
  const double cut = onward ? model::Timing(strip, {}).At(strip.end()).frame : -model::kMaxFrame;
  const std::span<const RecordPtr> stored = animation.Scan(model::ChannelPrefix(from));
  for (const RecordPtr& channel : std::vector(stored.begin(), stored.end())) {
    transaction.footprint().AddFrames(animation.id(), channel->key,
                                      channel->channel().slot().empty() ? strip.end() : cut,
                                      model::kMaxFrame);
    records::Record copy = channel->value;
    copy.mutable_channel()->mutable_settings()->set_strip(to);
    ASSIGN_OR_RETURN(const RecordPtr record, model::MakeRecord(std::move(copy)));
    transaction.footprint().AddWhole(animation.id(), record->key);
    RETURN_IF_ERROR(transaction.Put(animation.id(), record));
  }
  return absl::OkStatus();
}

// Whether a cut there would shorten a fade, or give another strip an end to fade against.
bool CutsAFade(const DataBlock& animation, const v1::Strip& strip, double frame) {
  if (frame < strip.start() + strip.fade_in().length() && strip.has_start()) return true;
  if (frame > strip.end() - strip.fade_out().length() && strip.has_end()) return true;
  return std::ranges::any_of(animation.StripsOf(strip.layer()), [&](const RecordPtr& record) {
    const v1::Strip& other = record->strip();
    const bool empty =
        other.has_keyframe() && animation.Scan(model::ChannelPrefix(other.id())).empty();
    return other.id() != strip.id() && !empty && !other.mute() &&
           (!other.has_start() || other.start() <= frame) &&
           (!other.has_end() || frame <= other.end());
  });
}

absl::Status ShiftOwnChannels(Transaction& transaction, const DataBlock& animation, const Id& strip,
                              double offset) {
  const std::span<const RecordPtr> stored =
      animation.Scan(model::ChannelPrefix(strip, model::kOfStrip));
  for (const RecordPtr& channel : std::vector(stored.begin(), stored.end())) {
    v1::MoveKeys move;
    v1::ChannelSelector& selector = *move.mutable_channels();
    selector.set_animation(animation.id());
    selector.set_strip(strip);
    selector.add_paths(channel->channel().path());
    move.set_offset(offset);
    RETURN_IF_ERROR(Apply(transaction, move).status());
    if (channel->modifiers.empty()) continue;
    v1::UpdateChannels update;
    *update.mutable_channels() = selector;
    update.mutable_update_mask()->add_paths("modifiers");
    for (const v1::CurveModifier& modifier : channel->channel().modifiers()) {
      *update.mutable_values()->add_modifiers() = model::Shifted(modifier, offset);
    }
    RETURN_IF_ERROR(Apply(transaction, update).status());
  }
  return absl::OkStatus();
}

// Has a strip with a new speed play the same frames from its start, where `fields` leave that open.
void Stretch(double old_speed, v1::Strip& strip, std::vector<std::string>& fields) {
  const double factor = old_speed / (strip.has_speed() ? strip.speed() : 1);
  if (!strip.has_start() || !std::isfinite(factor) || factor <= 0 ||
      std::ranges::count(fields, "offset") > 0)
    return;
  const auto stretched = [&](double frame) {
    return model::Snap(strip.start() + (frame - strip.start()) * factor);
  };
  strip.set_offset(stretched(strip.offset()));
  fields.emplace_back("offset");
  if (!strip.has_end() || std::ranges::count(fields, "end") > 0) return;
  strip.set_end(stretched(strip.end()));
  fields.emplace_back("end");
}

absl::Status CheckStripMask(const google::protobuf::FieldMask& mask) {
  return CheckMask(mask, {"name",
                          "start",
                          "end",
                          "mute",
                          "offset",
                          "speed",
                          "source_range",
                          "repeat",
                          "loop",
                          "reverse",
                          "hold",
                          "influence",
                          "mix_mode",
                          "fade_in",
                          "fade_out",
                          "placement",
                          "reference.strip",
                          "reference.slots",
                          "reference.paths",
                          "animation.source",
                          "animation.slots",
                          "animation.paths",
                          "animation.joint_namespace",
                          "animation.reference_pose"});
}

}  // namespace

absl::Status EnsureStrip(Transaction& transaction, const Id& id, const Id& layer) {
  ASSIGN_OR_RETURN(const BlockPtr animation, transaction.snapshot().Block(id));
  if (!animation || !animation->Find(model::LayerKey(layer)) || animation->HasStrips(layer))
    return absl::OkStatus();
  v1::Strip strip;
  // The same edits then give the same contents, and find what was cached for them.
  const model::Digest unique = model::DigestOf(layer, animation->digest());
  strip.set_id(absl::StrCat(absl::Hex(unique.high, absl::kZeroPad16),
                            absl::Hex(unique.low, absl::kZeroPad16)));
  strip.set_layer(layer);
  return AddStrip(transaction, *animation, std::move(strip));
}

Result Apply(Transaction& transaction, const v1::CreateStrip& edit) {
  const model::Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(BlockPtr animation, model::FindAnimation(snapshot, edit.animation()));
  v1::Strip strip = edit.strip();
  ASSIGN_OR_RETURN(*strip.mutable_id(), ChooseId(edit.strip().id()));
  if (!strip.layer().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr layer, model::FindLayer(*animation, strip.layer()));
    strip.set_layer(layer->layer().id());
  }
  if (strip.has_animation() && animation->Scan(model::kSlotPrefix).empty()) {
    RETURN_IF_ERROR(AdoptSlots(transaction, animation->id(), strip.animation().source()));
    ASSIGN_OR_RETURN(animation, snapshot.Block(animation->id()));
  }
  RETURN_IF_ERROR(ResolveContent(snapshot, *animation, true, strip));
  if (strip.has_animation())
    RETURN_IF_ERROR(ResolveSource(snapshot, *strip.mutable_animation()->mutable_source()).status());
  if (!edit.named_range().empty())
    RETURN_IF_ERROR(TakeNamedRange(snapshot, animation, edit.named_range(), strip));
  if (edit.fit()) RETURN_IF_ERROR(FitNew(snapshot, *animation, strip));
  RETURN_IF_ERROR(ResolvePlacement({snapshot, animation}, strip));
  RETURN_IF_ERROR(AddStrip(transaction, *animation, strip));
  RETURN_IF_ERROR(PinSkeletonsAlong(transaction, animation->id(), strip, {}));
  v1::EditResult result = Created(strip.id());
  RETURN_IF_ERROR(ReviewStrip(transaction, animation->id(), strip, true, result));
  return result;
}

Result Apply(Transaction& transaction, const v1::UpdateStrip& edit) {
  if (!edit.fit() || !edit.update_mask().paths().empty())
    RETURN_IF_ERROR(CheckStripMask(edit.update_mask()));
  const model::Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const BlockPtr animation, model::FindAnimation(snapshot, edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, model::FindStrip(*animation, edit.strip()));
  v1::Strip strip = old->strip();
  std::vector<std::string> fields(edit.update_mask().paths().begin(),
                                  edit.update_mask().paths().end());
  bool binds_anew = false;
  for (const std::string& path : fields) {
    if ((path.starts_with("animation.") && !strip.has_animation()) ||
        (path.starts_with("reference.") && !strip.has_reference())) {
      return model::InvalidValue(Describe(*animation, old->key), " is of a kind that has no field ",
                                 path);
    }
    CopyField(edit.values(), path, strip);
    binds_anew |= path.starts_with("animation.");
  }
  const bool pair_slots = Names(edit.update_mask(), "animation.slots");
  RETURN_IF_ERROR(ResolveContent(snapshot, *animation, pair_slots, strip));
  if (!pair_slots &&
      strip.animation().source().data_block() != old->strip().animation().source().data_block()) {
    strip.mutable_animation()->clear_slots();
    fields.emplace_back("animation.slots");
    RETURN_IF_ERROR(ResolveContent(snapshot, *animation, true, strip));
  }
  if (Names(edit.update_mask(), "placement"))
    RETURN_IF_ERROR(ResolvePlacement({snapshot, animation}, strip));
  if (Names(edit.update_mask(), "speed")) Stretch(old->strip().speed(), strip, fields);
  const bool new_source = model::Serialize(strip.animation().source()) !=
                          model::Serialize(old->strip().animation().source());
  if (new_source && !Names(edit.update_mask(), "source_range")) {
    RETURN_IF_ERROR(WarnOfKeptRange(transaction, *animation, old->strip(), strip));
  }
  if (edit.fit()) {
    if (!strip.has_source_range()) fields.insert(fields.end(), {"source_range", "offset"});
    fields.emplace_back("end");
    RETURN_IF_ERROR(FitAgain(snapshot, *animation, strip));
  }
  RETURN_IF_ERROR(Rewrite(transaction, animation->id(), strip, fields));
  if (new_source)
    RETURN_IF_ERROR(
        PinSkeletonsAlong(transaction, animation->id(), strip, old->strip().animation().source()));
  v1::EditResult result;
  RETURN_IF_ERROR(ReviewStrip(transaction, animation->id(), strip, binds_anew, result));
  return result;
}

Result Apply(Transaction& transaction, const v1::MoveStrip& edit) {
  const model::Snapshot& snapshot = transaction.snapshot();
  if (!std::isfinite(edit.offset())) return model::CheckFrame(edit.offset(), "the offset");
  ASSIGN_OR_RETURN(const BlockPtr animation, model::FindAnimation(snapshot, edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, model::FindStrip(*animation, edit.strip()));
  v1::Strip strip = old->strip();
  std::vector<std::string> fields;
  if (edit.offset() != 0) {
    fields = {"start", "end", "offset"};
    strip.set_offset(strip.offset() + edit.offset());
    if (strip.has_start()) strip.set_start(strip.start() + edit.offset());
    if (strip.has_end()) strip.set_end(strip.end() + edit.offset());
    RETURN_IF_ERROR(ShiftOwnChannels(transaction, *animation, strip.id(), edit.offset()));
  }
  if (!edit.layer().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr layer, model::FindLayer(*animation, edit.layer()));
    RETURN_IF_ERROR(model::CheckUnprotected(*animation, layer->layer().id()));
    strip.set_layer(layer->layer().id());
    fields.emplace_back("layer");
  }
  RETURN_IF_ERROR(Rewrite(transaction, animation->id(), strip, fields));
  // At once, since later edits of the batch walk the tree.
  ASSIGN_OR_RETURN(const BlockPtr changed, snapshot.Block(animation->id()));
  RETURN_IF_ERROR(model::CheckNesting(*changed, strip.layer()));
  RETURN_IF_ERROR(EnsureStrip(transaction, animation->id(), old->Holder()));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::SplitStrip& edit) {
  RETURN_IF_ERROR(model::CheckFrame(edit.frame(), "the frame of the cut"));
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, model::FindStrip(*animation, edit.strip()));
  v1::Strip first = old->strip();
  const std::string name = Describe(*animation, old->key);
  if (first.layer().empty())
    return model::InvalidValue(name, " is a key group; split a strip that plays it");
  if ((first.has_start() && edit.frame() <= first.start()) ||
      (first.has_end() && edit.frame() >= first.end())) {
    return model::InvalidValue("frame ", edit.frame(), " is not between the ends of ", name,
                               first.has_start() && edit.frame() <= first.start()
                                   ? Text(", which starts at ", first.start())
                                   : Text(", which ends at ", first.end()));
  }
  if (CutsAFade(*animation, first, edit.frame())) {
    transaction.Warn(
        Text(name, " is cut within a fade or an overlap, which may now play differently"));
  }
  v1::Strip second = first;
  ASSIGN_OR_RETURN(*second.mutable_id(), ChooseId(edit.id()));
  second.set_name(edit.name());
  second.set_start(edit.frame());
  second.clear_fade_in();
  if (first.has_meta()) second.mutable_reference()->set_strip(first.id());
  first.set_end(edit.frame());
  first.clear_fade_out();
  RETURN_IF_ERROR(AddStrip(transaction, *animation, second));
  RETURN_IF_ERROR(CopyChannels(transaction, *animation, first, second.id()));
  RETURN_IF_ERROR(Rewrite(transaction, animation->id(), first, {"end", "fade_out"}));
  return Created(second.id());
}

Result Apply(Transaction& transaction, const v1::DeleteStrip& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr strip, model::FindStrip(*animation, edit.strip()));
  RETURN_IF_ERROR(RemoveWithContents(transaction, *animation, strip));
  RETURN_IF_ERROR(EnsureStrip(transaction, animation->id(), strip->Holder()));
  return v1::EditResult();
}

}  // namespace pegbar::edit
