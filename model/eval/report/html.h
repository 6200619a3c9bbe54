#pragma once

#include "model/base/text.h"
#include "model/image/image.h"

namespace moduscope::html {

/// Safe as an element's text and as a quoted attribute.
std::string escaped(std::string_view text);

/// `content` is markup already.
std::string element(std::string_view name, std::string_view content);

/// A row of escaped cells, the first of which is a heading.
std::string row(const Strings& cells, bool isHeader = false);

/// An RGB picture within the page. `description` is plain text.
std::string picture(const Image& image, std::string_view description, std::string_view styleClass);

} // namespace moduscope::html
