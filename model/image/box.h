#pragma once

#include "model/image/preprocessing.h"

#include <algorithm>

namespace moduscope {

/// As COCO writes one. The numbers are doubles, so that an overlap which lies on a threshold falls
/// on the side where pycocotools has it.
struct Box {
    double left = 0;
    double top = 0;
    double width = 0;
    double height = 0;

    static Box fromCorners(double left, double top, double right, double bottom)
    {
        return {left, top, right - left, bottom - top};
    }
    static Box fromCentre(double x, double y, double width, double height)
    {
        return {x - width / 2, y - height / 2, width, height};
    }

    double right() const { return left + width; }
    double bottom() const { return top + height; }
    bool isEmpty() const { return !(width > 0 && height > 0); }
    double area() const { return isEmpty() ? 0 : width * height; }
    Box scaled(double x, double y) const { return {left * x, top * y, width * x, height * y}; }
    Box intersected(const Box& other) const
    {
        return fromCorners(std::max(left, other.left), std::max(top, other.top),
                           std::min(right(), other.right()), std::min(bottom(), other.bottom()));
    }
    /// Intersection over union.
    double overlapWith(const Box& other) const
    {
        const double shared = intersected(other).area();
        return shared > 0 ? shared / (area() + other.area() - shared) : 0;
    }

    bool operator==(const Box&) const = default;
};

/// Something in an image, which its annotations list or a model has found.
struct Object {
    /// In pixels of the image as it is stored.
    Box box;
    /// 0 unless it was found.
    double score = 0;
    int64_t sample = 0;
    int32_t classId = 0;
    /// Not 0 for a region of many objects, none of which has to be found.
    int32_t isCrowd = 0;

    bool operator==(const Object&) const = default;
};

/// Where resizing and cropping put an image in the model's input.
struct Placement {
    /// A library's own processor is taken to stretch it over the whole input.
    Placement(Preprocessing::Size size, const Preprocessing& steps);

    Box toInput(const Box& box) const;
    Box toOriginal(const Box& box) const;
    /// What the model sees of the original.
    Box visible() const;

    Preprocessing::Size original;
    Preprocessing::Size input;
    /// The whole original, in pixels of the input.
    Box frame;
};

} // namespace moduscope
