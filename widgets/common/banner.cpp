#include "widgets/common/banner.h"

#include "model/document/convert.h"
#include "widgets/common/plain_text.h"

#include <QFontDatabase>
#include <QGridLayout>
#include <QPlainTextEdit>
#include <QStyle>
#include <QToolButton>

#include <QMetaMethod>
#include <QPushButton>
#include <utility>

namespace moduscope {

Banner::Banner(QWidget* parent)
    : QFrame(parent)
    , m_icon(new QLabel)
    , m_text(plainLabel())
    , m_link(new QLabel("<a href='#'>" + tr("details") + "</a>"))
    , m_details(new QPlainTextEdit)
{
    setFrameShape(QFrame::StyledPanel);
    setAutoFillBackground(true);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    m_details->setReadOnly(true);
    m_details->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_details->setMaximumHeight(10 * fontMetrics().height());
    m_link->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    connect(m_link, &QLabel::linkActivated, this,
            [this] { m_details->setVisible(m_details->isHidden()); });

    auto* dismiss = new QToolButton;
    dismiss->setIcon(style()->standardIcon(QStyle::SP_TitleBarCloseButton));
    dismiss->setAutoRaise(true);
    dismiss->setToolTip(tr("Dismiss"));
    dismiss->setAccessibleName(tr("Dismiss"));
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(8, 4, 4, 4);
    layout->addWidget(m_icon, 0, 0);
    layout->addWidget(m_text, 0, 1);
    layout->addWidget(m_link, 0, 2);
    layout->addWidget(dismiss, 0, 3, Qt::AlignTop);
    layout->addWidget(m_details, 1, 0, 1, 4);
    layout->setColumnStretch(1, 1);
    hide();
}

void Banner::showProblem(const Problem& problem)
{
    const bool asks =
        !problem.answers.empty() && isSignalConnected(QMetaMethod::fromSignal(&Banner::answered));
    present(problem.message, problem.details,
            asks ? QStyle::SP_MessageBoxQuestion : QStyle::SP_MessageBoxCritical);
    if (!asks)
        return;
    constexpr int perRow = 3;
    m_answers = new QWidget;
    auto* grid = new QGridLayout(m_answers);
    grid->setContentsMargins({});
    for (const Answer& answer : problem.answers) {
        auto* button = new QPushButton(toQt(answer.title).replace('&', "&&"));
        button->setObjectName("answer");
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, [this, answer] {
            hide();
            emit answered(answer);
        });
        grid->addWidget(button, grid->count() / perRow, grid->count() % perRow);
    }
    grid->setColumnStretch(perRow, 1);
    static_cast<QGridLayout*>(layout())->addWidget(m_answers, 2, 1, 1, 3);
}

void Banner::showWarnings(const QStringList& warnings)
{
    constexpr qsizetype shown = 4;
    if (warnings.isEmpty())
        hide();
    else
        present(warnings.mid(0, shown).join('\n'), warnings.mid(shown).join('\n'),
                QStyle::SP_MessageBoxWarning);
}

void Banner::showNews(const std::optional<Problem>& problem, const QStringList& warnings)
{
    const QStringList news = problem ? QStringList{problem->message} : warnings;
    if (std::exchange(m_news, news) == news)
        return;
    if (problem)
        showProblem(*problem);
    else
        showWarnings(warnings);
}

void Banner::clear()
{
    m_news.clear();
    hide();
}

QString Banner::text() const
{
    return isHidden() ? QString() : m_text->text();
}

void Banner::present(const QString& text, const QString& details, QStyle::StandardPixmap kind)
{
    if (m_answers != nullptr) {
        m_answers->hide();
        std::exchange(m_answers, nullptr)->deleteLater(); // one of its buttons may have led here
    }
    const QIcon icon = style()->standardIcon(kind);
    m_icon->setPixmap(icon.pixmap(style()->pixelMetric(QStyle::PM_SmallIconSize)));
    m_text->setText(text);
    m_details->setPlainText(details);
    m_details->hide();
    m_link->setVisible(!details.isEmpty());

    // A translucent tint suits light and dark palettes alike.
    QPalette tinted;
    tinted.setColor(QPalette::Window,
                    kind == QStyle::SP_MessageBoxCritical       ? QColor(220, 50, 47, 48)
                        : kind == QStyle::SP_MessageBoxQuestion ? QColor(38, 139, 210, 48)
                                                                : QColor(240, 170, 0, 48));
    setPalette(tinted);
    show();
}

} // namespace moduscope
