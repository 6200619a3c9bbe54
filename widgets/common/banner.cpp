#include "widgets/common/banner.h"

#include "model/document/convert.h"
#include "model/document/window_words.h"
#include "widgets/common/plain_text.h"

#include <QFontDatabase>
#include <QGridLayout>
#include <QPlainTextEdit>
#include <QToolButton>

#include <QMetaMethod>
#include <QPainter>
#include <QPushButton>
#include <array>
#include <utility>

namespace moduscope {

namespace {

QColor colourOf(Tone tone)
{
    return std::array<QRgb, 4>{0x3b82f6, 0x3b82f6, 0xd99000, 0xe5484d}.at(size_t(tone));
}

} // namespace

QIcon iconFor(Tone tone)
{
    constexpr std::array names = {"info-circle-fill", "question-circle-fill",
                                  "exclamation-triangle-fill", "x-octagon-fill"};
    return icon(names.at(size_t(tone)), colourOf(tone));
}

void paintMessageBox(QWidget& box, Tone tone)
{
    constexpr double radius = 5;
    const QRectF outline = QRectF(box.rect()).adjusted(0.5, 0.5, -0.5, -0.5);
    QPainter painter(&box);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(box.palette().base());
    painter.drawRoundedRect(outline, radius, radius);
    QColor tint = colourOf(tone);
    tint.setAlpha(130);
    painter.setPen(tint);
    tint.setAlpha(30);
    painter.setBrush(tint);
    painter.drawRoundedRect(outline, radius, radius);
}

Banner::Banner(QWidget* parent)
    : QFrame(parent)
    , m_icon(new IconView(fontMetrics().height()))
    , m_text(plainLabel())
    , m_link(new QLabel("<a href='#'>" + tr("details") + "</a>"))
    , m_details(new QPlainTextEdit)
{

    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    m_details->setReadOnly(true);
    m_details->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_details->setMaximumHeight(10 * fontMetrics().height());
    m_link->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    connect(m_link, &QLabel::linkActivated, this,
            [this] { m_details->setVisible(m_details->isHidden()); });

    auto* dismiss = new QToolButton;
    dismiss->setIcon(icon("x"));
    dismiss->setAutoRaise(true);
    dismiss->setToolTip(tr("Dismiss"));
    dismiss->setAccessibleName(tr("Dismiss"));
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(8, 6, 4, 6);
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
    present(problem.message, problem.details, asks ? Tone::Question : Tone::Failure);
    if (!asks)
        return;
    m_answers = new QWidget;
    auto* column = new QVBoxLayout(m_answers);
    column->setContentsMargins({});
    column->setSpacing(4);
    for (const Answer& answer : problem.answers) {
        auto* button = new QPushButton(toQt(answer.title).replace('&', "&&"));
        button->setObjectName("answer");
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, [this, answer] {
            hide();
            emit answered(answer);
        });
        button->setToolTip(plainToolTip(toQt(answer.title)));
        button->setMinimumWidth(1); // in a narrow panel, its tooltip tells the rest
        column->addWidget(button);
    }

    static_cast<QGridLayout*>(layout())->addWidget(m_answers, 2, 0, 1, 4);
}

void Banner::showWarnings(const QStringList& warnings)
{
    constexpr qsizetype shown = 4;
    if (warnings.isEmpty())
        hide();
    else
        present(warnings.mid(0, shown).join('\n'), warnings.mid(shown).join('\n'), Tone::Warning);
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

void Banner::present(const QString& text, const QString& details, Tone tone)
{
    if (m_answers != nullptr) {
        m_answers->hide();
        std::exchange(m_answers, nullptr)->deleteLater(); // one of its buttons may have led here
    }
    m_tone = tone;
    m_icon->setIcon(iconFor(tone));
    m_text->setText(inWindowWords(text));
    m_details->setPlainText(details);
    m_details->hide();
    m_link->setVisible(!details.isEmpty());

    update();
    show();
}

void Banner::paintEvent(QPaintEvent* /*event*/)
{
    paintMessageBox(*this, m_tone);
}

} // namespace moduscope
