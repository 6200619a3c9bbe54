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

const WordList* ClassTitles::tokens() const
{
    const auto& words = m_words.result();
    return words && words->kind != LanguageKind::None ? words.get() : nullptr;
}

QStringList ClassTitles::all() const
{
    return tokens() != nullptr ? tokens()->titles : toQt(names());
}

const Strings& ClassTitles::names() const
{
    return areLabelsTrusted() ? m_data.dataset()->classNames()
                              : m_document.network()->origin().classNames;
}

QString ClassTitles::of(int64_t classId) const
{
    if (tokens() != nullptr)
        return tokens()->titleOf(classId);
    const Strings& known = names();
    return classId >= 0 && classId < std::ssize(known) && !known[classId].empty()
        ? toQt(known[classId])
        : QObject::tr("class %1").arg(classId);
}

} // namespace moduscope
