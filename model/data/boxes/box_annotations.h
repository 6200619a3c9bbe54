#pragma once

#include "model/image/box.h"

namespace moduscope {

/// The objects in some images, as the files of any format list them.
struct BoxAnnotations {
    struct Picture {
        /// Relative to `folder`, or absolute.
        std::string file;
        /// As JSON. Empty where the format has none.
        std::string id;
        /// 0 where it is not recorded.
        Preprocessing::Size size;
    };
    struct Category {
        int64_t id = 0;
        std::string name;
    };

    std::filesystem::path folder;
    std::vector<Picture> images;
    /// By ascending id.
    std::vector<Category> categories;
    /// By sample. Their classes are indices into `categories`.
    std::vector<Object> objects;
    /// The boxes are fractions of the image, as it is once EXIF has turned it.
    bool areFractions = false;
    /// The files and folders whose changes could change them.
    Strings sources;
    Strings notes;
    Strings warnings;
};

} // namespace moduscope
