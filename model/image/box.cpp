#include "model/image/box.h"

#include "model/image/pixels.h"

namespace moduscope {

Placement::Placement(Preprocessing::Size size, const Preprocessing& steps)
    : original(size)
    , input(size)
    , frame{0, 0, double(size.width), double(size.height)}
{
    if (!steps.processor.empty())
        return;
    const auto [width, height] = resizedSize(size.width, size.height, steps);
    input = steps.crop.value_or(Preprocessing::Size{int(width), int(height)});
    frame = {double(-steps.cropStyle.offset(int(width), input.width)),
             double(-steps.cropStyle.offset(int(height), input.height)), double(width),
             double(height)};
}

Box Placement::toInput(const Box& box) const
{
    const Box moved = box.scaled(frame.width / original.width, frame.height / original.height);
    return {moved.left + frame.left, moved.top + frame.top, moved.width, moved.height};
}

Box Placement::toOriginal(const Box& box) const
{
    return Box{box.left - frame.left, box.top - frame.top, box.width, box.height}.scaled(
        original.width / frame.width, original.height / frame.height);
}

Box Placement::visible() const
{
    return toOriginal(frame.intersected({0, 0, double(input.width), double(input.height)}));
}

} // namespace moduscope
