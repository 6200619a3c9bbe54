#pragma once

#include "model/data/boxes/box_annotations.h"
#include "model/data/image/image_set.h"

#include <atomic>

namespace moduscope {

/// Images with boxes around their objects.
class BoxedImages : public ImageFiles {
public:
    BoxedImages(BoxAnnotations annotations, const DataRequest& request);

    /// The image as it is stored, to which all boxes refer.
    Image portraitOf(int64_t sample) const override { return imageOf(sample); }
    const BoxAnnotations& annotations() const { return m_annotations; }
    /// By category, its class id or `ignoredLabel`.
    const std::vector<int64_t>& classIds() const { return m_classIds; }
    Placement placementOf(int64_t sample) const;
    /// With the model's class ids, and cut to what a crop leaves of them.
    std::vector<Object> objectsIn(int64_t sample) const;

    // For whoever opens it.

    /// Whether neither names nor a label map say which class each category is.
    bool isNumberingOpen() const { return m_isNumberingOpen; }
    /// Gives each category the class id at its place.
    void setNumbering(const std::vector<int64_t>& ids);
    void tryPreprocessing(const Preprocessing& steps) { m_preprocessing = steps; }
    void setMostRows(int64_t rows) { m_mostRows = rows; }

private:
    Image imageOf(int64_t sample) const override;
    void mapCategories(const DataRequest& request);
    void listJudgedClasses();

    BoxAnnotations m_annotations;
    std::vector<int64_t> m_classIds;
    bool m_isNumberingOpen = false;
    /// By sample, once it has been read.
    mutable std::vector<std::atomic<Preprocessing::Size>> m_sizes;
};

/// COCO's or YOLO's files, or a folder that has them. Null for any other data.
std::shared_ptr<Dataset> openBoxedImages(const DataRequest& request);

} // namespace moduscope
