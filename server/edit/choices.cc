#include "server/edit/choices.h"

#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::edit {

Choices::Choices(const model::Record& channel)
    : holds_references_(channel.channel().kind() == v1::CHANNEL_KIND_ID_CHOOSER),
      choices_(channel.value.channel().choices().begin(), channel.value.channel().choices().end()) {
  for (size_t i = choices_.size(); i-- > 0;) {
    if (choices_[i].key_count() == 0) free_.push_back(i);
    if (choices_[i].key_count() > 0) positions_[model::NameOf(choices_[i])] = i;
  }
}

float Choices::ValueFor(const std::string& name) {
  if (name.empty()) return 0;
  const auto [at, is_new] =
      positions_.try_emplace(name, free_.empty() ? choices_.size() : free_.back());
  if (is_new) {
    free_.empty() ? choices_.resize(choices_.size() + 1) : free_.pop_back();
    records::Choice& choice = choices_[at->second];
    holds_references_ ? choice.mutable_reference()->set_data_block(name) : choice.set_name(name);
  }
  return static_cast<float>(at->second + 1);
}

void Choices::Count(const model::KeyRun& keys, int sign) {
  for (const curve::Key& key : keys.curve(0)) {
    if (key.value == 0) continue;
    records::Choice& choice = choices_[static_cast<size_t>(key.value) - 1];
    choice.set_key_count(choice.key_count() + sign);
  }
}

absl::Status Choices::WriteTo(records::Channel& channel) const {
  int used = 0;
  for (size_t i = 0; i < choices_.size(); ++i) {
    if (choices_[i].key_count() == 0) continue;
    while (std::cmp_less(channel.choices_size(), i)) channel.add_choices();
    *channel.add_choices() = choices_[i];
    ++used;
  }
  if (used <= model::kMaxChoices) return absl::OkStatus();
  return model::LimitExceeded("channel ", model::Quoted(channel.settings().path()), " would have ",
                              used, " different names; the limit is ", model::kMaxChoices);
}

}  // namespace pegbar::edit
