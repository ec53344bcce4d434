#include "server/model/lookup.h"
#include "tests/support/sandbox.h"

namespace pegbar::edit {
namespace {

using model::Text;
using testing::AddLayer;
using ::testing::ElementsAre;
using testing::Fails;
using ::testing::HasSubstr;
using testing::Must;

class StructureEdits : public ::testing::Test, protected testing::Sandbox {
 protected:
  StructureEdits() { Do(testing::NewShot()); }

  model::BlockPtr Shot() { return Must(FindAnimation(snapshot(), "shot")); }

  std::vector<std::string> Layers() {
    std::vector<std::string> names;
    for (const auto& layer : Shot()->Layers()) names.push_back(layer->layer().name());
    return names;
  }

  void GiveSkeleton() {
    Do({"create_data_block { data_block { name: 'shot' skeleton { joints { name: 'hip' } } } }",
        "update_slot { animation: 'shot' values { skeleton { data_block: 'shot' } } "
        "update_mask { paths: 'skeleton' } }"});
  }
};

std::string Rename(const std::string& layer, const std::string& name) {
  return Text("update_layer { animation: 'shot' layer: '", layer, "' values { name: '", name,
              "' } update_mask { paths: 'name' } }");
}

TEST_F(StructureEdits, LayersKeepTheirOrderThroughManyInsertionsInOnePlace) {
  std::vector<std::string> expected = {"base", "top"};
  Do({AddLayer("top")});
  for (int i = 0; i < 80; ++i) {
    const int position = static_cast<int>(expected.size()) - 1;
    Do({Text("create_layer { animation: 'shot' layer { name: '", i, "' } position: ", position,
             "}")});
    expected.insert(expected.end() - 1, Text(i));
  }
  EXPECT_EQ(Layers(), expected);
}

TEST_F(StructureEdits, ALayerMovesToThePositionGiven) {
  Do({AddLayer("a"), AddLayer("b"), "move_layer { animation: 'shot' layer: 'base' position: 1 }"});
  EXPECT_THAT(Layers(), ElementsAre("a", "base", "b"));
  EXPECT_THAT(Try({"move_layer { animation: 'shot' layer: 'a' position: 3 }"}),
              Fails(v1::ERROR_REASON_INVALID_VALUE, "use 0 to 2"));
}

TEST_F(StructureEdits, NamesMustBeUniqueAtTheEndOfABatch) {
  EXPECT_THAT(Try({AddLayer("base")}), Fails(v1::ERROR_REASON_ALREADY_EXISTS, "layer \"base\""));
  EXPECT_THAT(Try({testing::NewShot().front()}),
              Fails(v1::ERROR_REASON_ALREADY_EXISTS, "animation \"shot\""));
  const std::string old_base = Shot()->Layers().front()->layer().id();
  Do({AddLayer("base"), Rename(old_base, "old")});
  EXPECT_THAT(Layers(), ElementsAre("old", "base"));
}

TEST_F(StructureEdits, AnErrorNamesItsEditAndWhatThereIs) {
  EXPECT_THAT(Try({AddLayer("a"), Rename("nope", "b")}),
              Fails(v1::ERROR_REASON_NOT_FOUND,
                    R"(edit 2 of 2: animation "shot" has no layer "nope"; it has "a", "base")"));
  EXPECT_THAT(Layers(), ElementsAre("base"));
}

TEST_F(StructureEdits, DeletingALayerOrSlotTakesItsChannels) {
  Do({AddLayer("a"), testing::SetKeys("a", "x", "frames: 0 values: 1"),
      testing::SetKeys("base", "x", "frames: 0 values: 1")});
  Do({"delete_layer { animation: 'shot' layer: 'a' }"});
  EXPECT_EQ(Shot()->Scan(model::kChannelPrefix).size(), 1);
  EXPECT_EQ(Shot()->Scan(model::kStripPrefix).size(), 1);
  Do({"delete_slot { animation: 'shot' }"});
  EXPECT_EQ(Shot()->Scan(model::kChannelPrefix).size(), 0);
}

TEST_F(StructureEdits, WhatIsInUseCannotBeDeleted) {
  GiveSkeleton();
  Do({"create_data_block { data_block { name: 'hero' object {} "
      "assignment { animation { data_block: 'shot' } } } }"});
  const std::string skeleton = "delete_data_block { data_block: 'skeleton/shot' }";
  const std::string animation = "delete_data_block { data_block: 'main/animation/shot' }";
  EXPECT_THAT(Try({skeleton}), Fails(v1::ERROR_REASON_IN_USE, "of animation \"shot\""));
  EXPECT_THAT(Try({animation}), Fails(v1::ERROR_REASON_IN_USE, "by object \"hero\""));
  EXPECT_THAT(Try({"delete_slot { animation: 'shot' }"}), Fails(v1::ERROR_REASON_IN_USE, "hero"));
  Do({skeleton, animation, "delete_data_block { data_block: 'hero' }", "empty_trash {}"});
  EXPECT_TRUE(Must(snapshot().ScanIndex("", "", 10)).empty());
}

TEST_F(StructureEdits, ABareNameOfTwoTypesIsAmbiguous) {
  GiveSkeleton();
  EXPECT_THAT(Try({"delete_data_block { data_block: 'shot' }"}),
              Fails(v1::ERROR_REASON_AMBIGUOUS, R"("animation/shot", "skeleton/shot")"));
}

TEST_F(StructureEdits, ANameThatLooksLikeAnAddressDeletesNothingElse) {
  Do({"create_data_block { data_block { name: 'animation/shot' animation {} } }"});
  EXPECT_THAT(Try({"delete_data_block { data_block: 'animation/shot' }"}),
              Fails(v1::ERROR_REASON_AMBIGUOUS, Shot()->id()));
}

TEST_F(StructureEdits, SetsCannotMultiplyAMask) {
  const auto set_of = [](int count) {
    std::string paths;
    for (int i = 0; i < count; ++i) paths += " paths: 'a'";
    return Text("channels {", paths, " }");
  };
  Do({Text("create_channel_set { animation: 'shot' channel_set { name: 's' ", set_of(2000),
           " } }")});
  const std::string entry = "mask { channels { sets: 's' } } ";
  const auto too_many = Fails(v1::ERROR_REASON_LIMIT_EXCEEDED, "4096");
  EXPECT_THAT(Try({AddLayer("a", entry + entry + entry)}), too_many);
  Do({AddLayer("a", entry + entry)});
  EXPECT_THAT(Try({Text("update_channel_set { animation: 'shot' values { ", set_of(3000),
                        " } update_mask { paths: 'channels' } }")}),
              too_many);
}

TEST_F(StructureEdits, AnIdCannotPassToAnotherType) {
  EXPECT_THAT(Try({"delete_data_block { data_block: 'shot' }", "empty_trash {}",
                   Text("create_data_block { data_block { id: '", Shot()->id(),
                        "' name: 'x' object {} } }")}),
              Fails(v1::ERROR_REASON_INVALID_VALUE, "another type"));
}

TEST_F(StructureEdits, KeysThatWillMoveNothingGetAWarning) {
  GiveSkeleton();
  Do({testing::SetKeys("base", R"(pose.bones["hips"].scale[0])", "frames: 0 values: 1")});
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr(R"(has none called "hips")")));
  Do({testing::SetKeys("base", R"(pose.bones["Hip"].scale[0])", "frames: 0 values: 1")});
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr(R"(called "Hip", but has "hip")")));
  Do({testing::SetKeys("base", R"(pose.bones["hip"].loaction[0])", "frames: 0 values: 1"),
      testing::SetKeys("base", R"(pose.bones["hip"]["ik"])", "frames: 0 values: 1")});
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("loaction' moves no joint")));
  Do({testing::SetKeys("base", "rotation_euler[0]", "frames: 0 values: 1"),
      testing::SetKeys("base", "rotation_quaternion", "frames: 0 values: [1, 0, 0, 0]")});
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("only one of them plays")));
}

TEST_F(StructureEdits, BadSettingsAreRefusedByName) {
  const auto refused = [&](const std::string& edit, const char* words) {
    EXPECT_THAT(Try({edit}), Fails(v1::ERROR_REASON_INVALID_VALUE, words));
  };
  const auto block = [](const char* text) {
    return Text("create_data_block { data_block { name: 'new' ", text, " } }");
  };
  refused(AddLayer("a", "influence: nan"), "NaN");
  refused(AddLayer("a", "influence: 1.5"), "from 0 to 1");
  refused(AddLayer("a", "id: 'xyz'"), "hexadecimal");
  refused(AddLayer("a\\nb"), "control character");
  refused("update_layer { animation: 'shot' update_mask { paths: 'id' } }", "may name name");
  refused("update_data_block { data_block: 'shot' update_mask { paths: 'object.skeleton' } }",
          "has no field");
  refused(block(""), "needs a type");
  refused(block("animation { rate { numerator: -1 } }"), "frame rate");
  refused(block("skeleton { joints { name: 'a' parent: 0 } }"), "not an earlier joint");
  refused(block("skeleton { joints { name: 'a' } joints { name: 'a' } }"), "same name");
  refused(block("object {} properties { key: 'scale' value { numbers: 1 } }"), "needs 3");
  refused("", "empty");
  EXPECT_THAT(Try({AddLayer(std::string(1025, 'a'))}),
              Fails(v1::ERROR_REASON_LIMIT_EXCEEDED, "1024"));
}

}  // namespace
}  // namespace pegbar::edit
