#include "model/document/class_titles.h"

#include "model/document/convert.h"

namespace moduscope {

bool ClassTitles::areLabelsTrusted() const
{
    const auto& dataset = m_data.dataset();
    return dataset
        && (!dataset->classOrder().isGuessed || m_evaluator.hasCheckedClassOrder()
            || m_document.network()->origin().isHeadUntrained);
}

const Strings& ClassTitles::all() const
{
    return areLabelsTrusted() ? m_data.dataset()->classNames()
                              : m_document.network()->origin().classNames;
}

QString ClassTitles::of(int64_t classId) const
{
    const Strings& names = all();
    return classId >= 0 && classId < std::ssize(names) && !names[classId].empty()
        ? toQt(names[classId])
        : QObject::tr("class %1").arg(classId);
}

} // namespace moduscope
