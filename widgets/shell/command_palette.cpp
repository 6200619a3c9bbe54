#include "widgets/shell/command_palette.h"

#include "model/document/convert.h"
#include "model/document/module_selection.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QPainter>
#include <QTreeWidget>
#include <QVBoxLayout>

#include <algorithm>

namespace moduscope {

namespace {

QString plainTitle(QString text)
{
    static const QRegularExpression mnemonic("&(.)");
    return text.replace(mnemonic, "\\1").remove("…");
}

/// Nothing unless each word of the query is in the text or in its place.
std::optional<int> rankOf(const QString& text, const QString& place, const QString& query,
                          const QStringList& words)
{
    constexpr auto anyCase = Qt::CaseInsensitive;
    const auto isInText = [&](const QString& word) { return text.contains(word, anyCase); };
    if (!std::ranges::all_of(words, [&](const QString& word) {
            return isInText(word) || place.contains(word, anyCase);
        }))
        return std::nullopt;
    return text.compare(query, anyCase) == 0   ? 0
        : text.startsWith(query, anyCase)      ? 1
        : std::ranges::all_of(words, isInText) ? 2
                                               : 3;
}

} // namespace

CommandPalette::CommandPalette(const Document& document, ModuleSelection& selection,
                               const QMenuBar& menus, QList<QAction*> panels, QWidget* parent)
    : QFrame(parent, Qt::Popup) // which lies over floating docks too
    , m_document(document)
    , m_selection(selection)
    , m_menus(menus)
    , m_panels(std::move(panels))
    , m_query(newField("paletteQuery", tr("Type a command, a panel or a module")))
    , m_list(new QTreeWidget)
{
    m_query->setAccessibleName(m_query->placeholderText());
    m_query->installEventFilter(this);
    m_list->setObjectName("paletteList");
    m_list->setAccessibleName(tr("Matches"));
    m_list->setColumnCount(3);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_query);
    layout->addWidget(m_list);
    hide();

    connect(m_query, &QLineEdit::textChanged, this, &CommandPalette::list);
    connect(m_query, &QLineEdit::returnPressed, this,
            [this] { run(m_list->currentIndex().row()); });
    connect(m_list, &QTreeWidget::clicked, this,
            [this](const QModelIndex& index) { run(index.row()); });
}

void CommandPalette::open()
{
    if (isHidden())
        m_formerFocus = QApplication::focusWidget();
    const int line = fontMetrics().height();
    resize(QSize(40 * line, 24 * line).boundedTo(parentWidget()->size()));
    move(parentWidget()->mapToGlobal(QPoint((parentWidget()->width() - width()) / 2, 2 * line)));
    m_query->clear();
    list();
    parentWidget()->activateWindow();
    show();
    m_query->setFocus();
}

std::vector<CommandPalette::Entry> CommandPalette::entriesFor(const QString& query) const
{
    const QStringList words = query.split(' ', Qt::SkipEmptyParts);
    std::vector<Entry> entries;
    const auto offer = [&](const QString& text, const QString& place, QAction* action) {
        if (const std::optional<int> rank = rankOf(text, place, query, words))
            entries.push_back({text, place, action, *rank});
    };
    const std::function<void(const QList<QAction*>&, const QString&)> offerAll =
        [&](const QList<QAction*>& actions, const QString& place) {
            for (QAction* action : actions) {
                if (action->isSeparator() || !action->isEnabled()
                    || action->property("unlisted").toBool())
                    continue;
                if (const QMenu* menu = action->menu())
                    offerAll(menu->actions(), plainTitle(action->text()));
                else
                    offer(plainTitle(action->text()), place, action);
            }
        };
    offerAll(m_menus.actions(), {});
    offerAll(m_panels, tr("Panel"));
    if (const Snapshot& network = m_document.network(); network && !query.isEmpty()) {
        for (const Outline::Node& node : network->outline().nodes()) {
            if (!node.path.empty()
                && (node.module->kind != ModuleKind::Reshape || m_selection.showsReshapes()))
                offer(toQt(node.path), toQt(node.module->type()), nullptr);
        }
    }
    constexpr size_t mostListed = 100;
    std::ranges::stable_sort(entries, {}, &Entry::rank);
    entries.resize(std::min(entries.size(), mostListed));
    return entries;
}

void CommandPalette::list()
{
    m_entries = entriesFor(m_query->text().trimmed());
    m_list->clear();
    for (const auto& [text, place, action, rank] : m_entries) {
        auto* item = new QTreeWidgetItem(
            m_list,
            {text, place,
             action != nullptr ? action->shortcut().toString(QKeySequence::NativeText)
                               : QString()});
        item->setIcon(0,
                      action == nullptr             ? icon("box")
                          : action->icon().isNull() ? icon("dot")
                                                    : action->icon());
        item->setSizeHint(0, {0, fontMetrics().height() + 8});
        for (const int column : {1, 2})
            item->setForeground(column, palette().placeholderText());
    }
    m_list->setCurrentItem(m_list->topLevelItem(0));
}

void CommandPalette::run(int row)
{
    if (row < 0)
        return;
    const Entry entry = m_entries[row];
    dismiss();
    if (entry.action != nullptr) {
        entry.action->trigger();
        return;
    }
    m_selection.choose(entry.text);
    emit moduleChosen();
}

void CommandPalette::dismiss()
{
    hide();
    if (m_formerFocus)
        m_formerFocus->setFocus();
}

bool CommandPalette::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() != QEvent::KeyPress && event->type() != QEvent::ShortcutOverride)
        return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    if (key != Qt::Key_Escape && key != Qt::Key_Up && key != Qt::Key_Down && key != Qt::Key_PageUp
        && key != Qt::Key_PageDown)
        return false;
    // Accepting the override keeps Esc from cancelling a job too.
    event->accept();
    if (event->type() == QEvent::KeyPress && key == Qt::Key_Escape)
        dismiss();
    else if (event->type() == QEvent::KeyPress)
        QCoreApplication::sendEvent(m_list, event);
    return true;
}

void CommandPalette::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.setPen(palette().dark().color());
    painter.setBrush(palette().base());
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

} // namespace moduscope
