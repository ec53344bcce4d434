#include <limits>

#include "server/formats/bundle_form.h"

namespace pegbar::formats {
namespace {

constexpr std::string_view kMagic = "\x89PEGBAR\n";
constexpr size_t kWordBytes = 4;
constexpr size_t kStartBytes = kMagic.size() + kWordBytes;
constexpr size_t kChecksumBytes = 32;
// A frame ends with the part that takes it past this size.
constexpr size_t kFrameBytes = size_t{1} << 20;
constexpr size_t kMaxFrameBytes = std::numeric_limits<int>::max();

std::string Word(size_t number) {
  std::string bytes;
  for (size_t i = 0; i < kWordBytes; ++i) bytes.push_back(static_cast<char>(number >> (8 * i)));
  return bytes;
}

uint32_t WordAt(std::string_view bytes) {
  uint32_t number = 0;
  for (size_t i = 0; i < kWordBytes; ++i)
    number |= uint32_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return number;
}

class BinaryWriter final : public BundleWriter {
 public:
  BinaryWriter(model::Snapshot snapshot, ByteSink sink)
      : snapshot_(std::move(snapshot)), sink_(std::move(sink)) {}

  absl::Status Write(v1::Bundle part, std::span<const model::RecordPtr> channels) override {
    for (size_t i = 0; i < channels.size(); ++i) {
      v1::BundleDataBlock& block = part.images().empty()
                                       ? *part.mutable_data_blocks(0)
                                       : *part.mutable_images(0)->mutable_data_block();
      RETURN_IF_ERROR(WriteRuns(*channels[i], *block.mutable_channels(static_cast<int>(i))));
    }
    return Append(part);
  }

  absl::Status Finish() override {
    if (!payload_.empty()) RETURN_IF_ERROR(EndFrame());
    return EndFrame();
  }

 private:
  absl::Status WriteRuns(const model::Record& stored, v1::BundleChannel& channel) {
    const int width = stored.channel().width();
    return ForEachLeaf(snapshot_, stored.keys(),
                       [&](const records::KeyNode& leaf, uint32_t cut) -> absl::Status {
                         const auto [known, is_new] = positions_.try_emplace(
                             {leaf.hash(), width}, static_cast<uint32_t>(positions_.size()));
                         channel.add_runs(known->second);
                         if (cut > 0) channel.add_cuts(cut);
                         if (!is_new) return absl::OkStatus();
                         v1::Bundle part;
                         v1::BundleRun& run = *part.add_runs();
                         run.set_width(width);
      ASSIGN_OR_RETURN(*run.mutable_keys(), LoadLeaf(snapshot_, leaf));
                         return Append(part);
                       });
  }

  absl::Status Append(const v1::Bundle& part) {
    if (payload_.size() + part.ByteSizeLong() > kMaxFrameBytes) {
      return model::LimitExceeded("one data-block takes more than 2 GiB without its keys");
    }
    payload_ += model::Serialize(part);
    return payload_.size() < kFrameBytes ? absl::OkStatus() : EndFrame();
  }

  absl::Status EndFrame() {
    if (checksum_.empty()) {
      checksum_ = model::Text(kMagic, Word(kBundleFormat));
      RETURN_IF_ERROR(sink_(checksum_));
    }
    const std::string frame = Word(payload_.size()) + payload_;
    payload_.clear();
    checksum_ = model::Sha256(checksum_ + frame);
    RETURN_IF_ERROR(sink_(frame));
    return sink_(checksum_);
  }

  model::Snapshot snapshot_;
  ByteSink sink_;
  absl::flat_hash_map<std::pair<std::string, int>, uint32_t> positions_;
  std::string payload_;
  std::string checksum_;
};

// The payloads of all frames, once every checksum has been found right.
absl::StatusOr<std::vector<std::string_view>> ReadFrames(std::string_view bytes) {
  std::vector<std::string_view> payloads;
  size_t covered = 0;  // Where the previous checksum starts.
  for (size_t at = kStartBytes;;) {
    const size_t left = bytes.size() - at;
    const size_t size = left < kWordBytes ? 0 : WordAt(bytes.substr(at));
    if (left < kWordBytes + size + kChecksumBytes) {
      return InvalidFile("the bundle is cut short or damaged: the frame at byte ", at,
                         " reaches past its end at byte ", bytes.size());
    }
    const size_t end = at + kWordBytes + size;
    if (model::Sha256(bytes.substr(covered, end - covered)) != bytes.substr(end, kChecksumBytes)) {
      return InvalidFile("the bundle is damaged: bytes ", covered, " to ", end,
                         " fail their checksum");
    }
    covered = end;
    at = end + kChecksumBytes;
    if (size == 0 && at == bytes.size()) return payloads;
    if (size == 0)
      return InvalidFile("the bundle is damaged: its end is followed by ",
                         Counted(bytes.size() - at, "byte"));
    payloads.push_back(bytes.substr(end - size, size));
  }
}

template <typename Item>
void MoveAll(google::protobuf::RepeatedPtrField<Item>& from,
             google::protobuf::RepeatedPtrField<Item>& to) {
  for (Item& item : from) *to.Add() = std::move(item);
}

absl::Status ReadPayload(std::string_view payload, DecodedBundle& decoded) {
  v1::Bundle part;
  if (payload.size() > kMaxFrameBytes ||
      !part.ParseFromArray(payload.data(), static_cast<int>(payload.size()))) {
    return InvalidFile("a frame does not parse");
  }
  const size_t size = part.ByteSizeLong();
  part.DiscardUnknownFields();
  if (part.ByteSizeLong() != size)
    return InvalidFile("a frame has fields that format ", kBundleFormat, " does not");
  for (const v1::BundleRun& run : part.runs()) {
    const std::string place = model::Text("run ", decoded.runs.size());
    RETURN_IF_ERROR(model::WithContext(decoded.runs.Add(run.keys(), run.width()), place));
  }
  MoveAll(*part.mutable_libraries(), *decoded.bundle.mutable_libraries());
  MoveAll(*part.mutable_data_blocks(), *decoded.bundle.mutable_data_blocks());
  MoveAll(*part.mutable_states(), *decoded.bundle.mutable_states());
  MoveAll(*part.mutable_images(), *decoded.bundle.mutable_images());
  return absl::OkStatus();
}

}  // namespace

std::unique_ptr<BundleWriter> MakeBinaryWriter(model::Snapshot snapshot, ByteSink sink) {
  return std::make_unique<BinaryWriter>(std::move(snapshot), std::move(sink));
}

// Without the line end, so that a file whose line ends were converted is called damaged.
bool IsBinaryBundle(std::string_view bytes) {
  return bytes.starts_with(kMagic.substr(0, kMagic.size() - 1));
}

absl::StatusOr<DecodedBundle> DecodeBinary(std::string_view bytes) {
  if (bytes.size() < kStartBytes) return InvalidFile("the bundle is cut short");
  if (!bytes.starts_with(kMagic))
    return InvalidFile("the bundle is damaged, as by a transfer that changes line ends");
  const absl::StatusOr<std::vector<std::string_view>> payloads = ReadFrames(bytes);
  if (absl::Status format = CheckBundleFormat(WordAt(bytes.substr(kMagic.size()))); !format.ok()) {
    return payloads.ok() ? format : InvalidFile(format.message(), ", unless it is damaged");
  }
  RETURN_IF_ERROR(payloads.status());
  DecodedBundle decoded;
  for (const std::string_view payload : *payloads) RETURN_IF_ERROR(ReadPayload(payload, decoded));
  return decoded;
}

}  // namespace pegbar::formats
