#include "model/document/module_selection.h"

#include "model/core/selector.h"
#include "model/document/convert.h"

#include <QSet>

#include <utility>

namespace moduscope {

namespace {

QString selectorFor(const QStringList& paths)
{
    Strings terms;
    for (const QString& path : paths)
        terms.push_back(Selector::escape(path.toStdString()));
    return toQt(join(terms, ","));
}

} // namespace

ModuleSelection::ModuleSelection(Document& document)
    : m_document(document)
{
    connect(&document, &Document::opened, this, [this] {
        m_paths.clear();
        m_current.clear();
        m_tensor.clear();
        m_filter.clear();
        match();
        emit currentChanged();
        emit changed();
    });
    connect(&document, &Document::edited, this, &ModuleSelection::followEdit);
}

QString ModuleSelection::selector() const
{
    const QSet<QString> all(m_paths.begin(), m_paths.end());
    const Outline& outline = m_network->outline();
    QStringList outermost;
    for (const QString& path : m_paths) {
        bool isInside = false;
        for (size_t node = outline.findNode(path.toStdString()).value(); node != 0 && !isInside;) {
            node = outline.nodes()[node].parent;
            isInside = all.contains(toQt(outline.nodes()[node].path));
        }
        if (!isInside)
            outermost.append(path);
    }
    const QStringList roots = matchRoots();
    const bool isWholeFilter =
        QSet(outermost.begin(), outermost.end()) == QSet(roots.begin(), roots.end());
    if (!outermost.isEmpty() && !isWholeFilter)
        return selectorFor(outermost);
    return m_matches.selector.isEmpty() ? "." : m_matches.selector;
}

void ModuleSelection::choose(const QString& path, bool extends)
{
    const QString present = presentAncestor(path);
    if (!isSelectable(present))
        setFilter({});
    QStringList paths = extends ? m_paths : QStringList();
    if (!paths.removeOne(present))
        paths.append(present);
    select(paths, present);
}

void ModuleSelection::select(const QStringList& paths, const QString& current)
{
    if (paths == m_paths && current == m_current && m_tensor.empty())
        return;
    m_paths = paths;
    m_tensor.clear();
    if (std::exchange(m_current, current) != current)
        emit currentChanged();
    emit changed();
}

void ModuleSelection::chooseTensor(const std::string& name, bool keepsModule)
{
    if (!keepsModule)
        choose(toQt(parentPath(name)));
    if (m_network->outline().findTensor(name) && std::exchange(m_tensor, name) != name)
        emit changed();
}

bool ModuleSelection::selectMatches()
{
    const QStringList paths = matchRoots();
    if (!paths.isEmpty())
        select(paths, paths.front());
    return !paths.isEmpty();
}

void ModuleSelection::setTrainable(const QString& path, bool trainable)
{
    const QString select = m_paths.contains(path) ? selector() : selectorFor({path});
    m_document.apply({{trainable ? "unfreeze" : "freeze", select.toStdString()}});
}

void ModuleSelection::setFilter(const QString& text)
{
    if (!m_network || std::exchange(m_filter, text) == text)
        return;
    match();
    if (!m_matches.selector.isEmpty())
        m_paths.clear();
    emit filterChanged();
    emit changed();
}

void ModuleSelection::setShowsReshapes(bool shows)
{
    if (std::exchange(m_showsReshapes, shows) == shows || !m_network)
        return;
    match();
    emit filterChanged();
    emit changed();
}

void ModuleSelection::followEdit()
{
    const Snapshot before = std::exchange(m_network, m_document.network());
    // A filter such as "frozen" depends on more than the nodes.
    if (&before->outline() == &m_network->outline() && m_filter.isEmpty())
        return;
    match();
    if (!m_network->outline().findTensor(m_tensor))
        m_tensor.clear();
    if (const QString present = presentAncestor(m_current); present != m_current) {
        m_current = present;
        if (m_paths.isEmpty() && isSelectable(present))
            m_paths = {present};
        emit currentChanged();
    }
    emit changed();
}

void ModuleSelection::match()
{
    m_network = m_document.network();
    m_matches = ModuleMatches::of(*m_network, m_filter, m_showsReshapes);
    m_paths.removeIf([this](const QString& path) { return !isSelectable(path); });
}

bool ModuleSelection::isSelectable(const QString& path) const
{
    const auto node = m_network->outline().findNode(path.toStdString());
    return node && m_matches.isVisible[*node] && !m_matches.isContext[*node];
}

QString ModuleSelection::presentAncestor(const QString& path) const
{
    std::string present = path.toStdString();
    while (!m_network->outline().findNode(present))
        present = std::string(parentPath(present));
    return toQt(present);
}

QStringList ModuleSelection::matchRoots() const
{
    // Qt's views slow down with every row that is selected.
    constexpr size_t mostSelected = 1000;
    QStringList paths;
    if (m_matches.roots.size() <= mostSelected) {
        for (const size_t node : m_matches.roots)
            paths.append(toQt(m_network->outline().nodes()[node].path));
    }
    return paths;
}

} // namespace moduscope
