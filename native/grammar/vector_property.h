// A packed table holds the bytes of a rule's vectors as they are, and a text table as
//
//   {{SemanticVectors MODEL_ID BASE64}}    or    {{SemanticVectors MODEL_ID BASE64 N}}
//
// where N empty fields were added to the line to reach the field of the properties.
#pragma once

#include "../common/base64.h"
#include "../common/error.h"

namespace moses_ff {

const char kPropertyKey[] = "SemanticVectors";

// The value of the property, in its parts.
struct VectorProperty {
  explicit VectorProperty(Bytes value) : added_fields(0) {
    const char* id_end = std::find(value.data, value.end(), ' ');
    require(id_end != value.data && id_end != value.end());
    model_id = Bytes(value.data, id_end - value.data);
    encoded = Bytes(id_end + 1, value.end() - id_end - 1);
    if (encoded.size > 2 && encoded.end()[-2] == ' ') {
      added_fields = encoded.end()[-1] - '0';
      encoded.size -= 2;
    }
    require(encoded.size > 0 && added_fields >= 0 && added_fields <= 9);
  }

  void decode(std::string& vectors) const { require(Base64::get().decode(encoded, vectors)); }

  static void require(bool intact) {
    if (!intact) {
      throw InputError("the SemanticVectors property is damaged; decorate the table again");
    }
  }

  Bytes model_id;
  Bytes encoded;
  int added_fields;
};

}  // namespace moses_ff
