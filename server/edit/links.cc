#include "server/edit/links.h"

#include "server/model/error.h"

namespace pegbar::edit {

absl::Status Report(Transaction& transaction, const eval::BindingOutcome& outcome,
                    std::string_view player, v1::EditResult& result) {
  RETURN_IF_ERROR(outcome.ambiguity);
  const v1::BindingReport& report = *result.mutable_binding() = outcome.report;
  if (report.unbound().empty()) return absl::OkStatus();
  transaction.Warn(model::Text(report.bound_count(), " of ", report.channel_count(),
                               " channels bound to ", player, ". One that did not is ",
                               model::Quoted(report.unbound(0).path()), ". ",
                               report.unbound(0).reason()));
  return absl::OkStatus();
}

absl::Status CheckCarriesCamera(const model::Referent& object) {
  if (object.block->is_placeholder()) return absl::OkStatus();
  if (const v1::Object& settings = object.block->settings().object(); settings.has_data()) {
    ASSIGN_OR_RETURN(const model::Referent data, model::Follow(object.snapshot, settings.data()));
    if (data.block->settings().has_camera()) return absl::OkStatus();
  }
  return model::InvalidValue(model::Describe(*object.block),
                             " cannot be a scene's camera: its data is no camera");
}

}  // namespace pegbar::edit
