#include "widgets/dialogs/choice_dialog.h"

#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"

#include <QDialogButtonBox>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QPushButton>
#include <QSortFilterProxyModel>
#include <QStringListModel>
#include <QVBoxLayout>

namespace moduscope {

ChoiceDialog::ChoiceDialog(const QString& question, const QStringList& titles, int suggested,
                           QWidget* parent)
    : QDialog(parent)
    , m_matches(new QSortFilterProxyModel(this))
    , m_list(new QListView)
{
    m_matches->setSourceModel(new QStringListModel(titles, this));
    m_matches->setFilterCaseSensitivity(Qt::CaseInsensitive);
    m_list->setModel(m_matches);
    m_list->setAccessibleName(question);
    m_list->setUniformItemSizes(true);
    m_list->setEditTriggers(QListView::NoEditTriggers);
    m_list->setFocusPolicy(Qt::NoFocus);
    QLineEdit* search = newField("choiceSearch", tr("Search"));
    search->setAccessibleName(tr("Search"));
    QLabel* label = plainLabel();
    label->setText(question);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(label);
    layout->addWidget(search);
    layout->addWidget(m_list, 1);
    layout->addWidget(buttons);
    resize(28 * fontMetrics().height(), 24 * fontMetrics().height());

    const auto goTo = [this, buttons](int row) {
        m_list->setCurrentIndex(m_matches->index(row, 0));
        buttons->button(QDialogButtonBox::Ok)->setEnabled(choice() >= 0);
    };
    connect(search, &QLineEdit::textChanged, this, [this, goTo](const QString& text) {
        m_matches->setFilterFixedString(text.trimmed());
        goTo(0);
    });
    connect(m_list, &QListView::doubleClicked, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    goTo(suggested >= 0 && suggested < titles.size() ? suggested : 0);
}

int ChoiceDialog::choice() const
{
    return m_matches->mapToSource(m_list->currentIndex()).row();
}

void ChoiceDialog::keyPressEvent(QKeyEvent* event)
{
    // The search field keeps the focus, and passes these on.
    static const QHash<int, int> moves = {
        {Qt::Key_Up, -1}, {Qt::Key_Down, 1}, {Qt::Key_PageUp, -10}, {Qt::Key_PageDown, 10}};
    const int rows = moves.value(event->key());
    if (rows == 0 || choice() < 0)
        QDialog::keyPressEvent(event);
    else
        m_list->setCurrentIndex(m_matches->index(
            std::clamp(m_list->currentIndex().row() + rows, 0, m_matches->rowCount() - 1), 0));
}

} // namespace moduscope
