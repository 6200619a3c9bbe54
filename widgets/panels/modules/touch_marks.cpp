#include "widgets/panels/modules/touch_marks.h"

namespace moduscope {

std::vector<TouchMark> touchMarks(const Outline& outline, const Touched& touched)
{
    const auto& nodes = outline.nodes();
    std::vector<TouchMark> marks(nodes.size());
    for (size_t node = nodes.size(); node-- > 0;) {
        if (touched.nodes[node])
            marks[node] = TouchMark::Itself;
        if (node != 0 && marks[node] != TouchMark::None)
            marks[nodes[node].parent] = TouchMark::Inside;
    }
    return marks;
}

} // namespace moduscope
