#include "widgets/common/theme.h"

#include "widgets/common/flat_style.h"

#include <QApplication>
#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>
#include <QToolTip>
#include <array>
#include <utility>

namespace moduscope {

namespace {

/// Besides their usual meanings, Link is the accent, BrightText what is written on it, and Mid the
/// colour of borders.
QPalette paletteFor(bool isDark)
{
    struct Colour {
        QPalette::ColorRole role;
        QRgb light;
        QRgb dark;
    };
    constexpr auto colours = std::to_array<Colour>({
        {QPalette::Window, 0xeef0f3, 0x17191d},
        {QPalette::Base, 0xffffff, 0x22252a},
        {QPalette::AlternateBase, 0xf7f8fa, 0x26292f},
        {QPalette::Button, 0xfbfcfd, 0x30343b},
        {QPalette::ToolTipBase, 0xffffff, 0x30343b},
        {QPalette::WindowText, 0x1f2328, 0xe4e6ea},
        {QPalette::Text, 0x1f2328, 0xe4e6ea},
        {QPalette::ButtonText, 0x1f2328, 0xe4e6ea},
        {QPalette::ToolTipText, 0x1f2328, 0xe4e6ea},
        {QPalette::HighlightedText, 0x1f2328, 0xffffff},
        {QPalette::PlaceholderText, 0x626b78, 0x9ba3af},
        {QPalette::Highlight, 0xd3e3fd, 0x2b4a7a},
        {QPalette::Link, 0x2563d9, 0x74aaff},
        {QPalette::LinkVisited, 0x2563d9, 0x74aaff},
        {QPalette::BrightText, 0xffffff, 0x10151c},
        {QPalette::Light, 0xffffff, 0x3b4048},
        {QPalette::Midlight, 0xe3e6eb, 0x32363d},
        {QPalette::Mid, 0xd0d5dc, 0x434852},
        {QPalette::Dark, 0x9aa2ae, 0x707886},
        {QPalette::Shadow, 0x626b78, 0x000000},
    });
    QPalette palette;
    for (const auto& [role, light, dark] : colours)
        palette.setColor(role, isDark ? dark : light);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText})
        palette.setColor(QPalette::Disabled, role, palette.color(QPalette::Dark));
    return palette;
}

} // namespace

/// Qt 6.4 knows no colour scheme, so this asks the desktop's settings portal. Without one, the
/// palette that Qt started with tells.
class ThemeKeeper : public QObject {
    Q_OBJECT
public:
    ThemeKeeper()
        : QObject(qApp)
        , m_startedDark(QApplication::palette().window().color().lightness() < 128)
    {
        QApplication::setStyle(new FlatStyle);
    }

    void set(Theme theme)
    {
        m_theme = theme;
        if (theme == Theme::System && !std::exchange(m_isListening, true))
            listen();
        apply();
    }

private slots:
    void takeScheme(const QDBusVariant& value)
    {
        // A reply wraps the number twice, and a signal once.
        const QVariant inner = value.variant();
        m_scheme = Scheme(
            (inner.canConvert<QDBusVariant>() ? inner.value<QDBusVariant>().variant() : inner)
                .toUInt());
        apply();
    }

    void takeSetting(const QString& group, const QString& key, const QDBusVariant& value)
    {
        if (group == appearance && key == colourScheme)
            takeScheme(value);
    }

private:
    enum class Scheme : unsigned { NoPreference, Dark, Light };
    static constexpr const char* appearance = "org.freedesktop.appearance";
    static constexpr const char* colourScheme = "color-scheme";

    void listen()
    {
        QDBusMessage read = QDBusMessage::createMethodCall(
            "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop",
            "org.freedesktop.portal.Settings", "Read");
        read << appearance << colourScheme;
        QDBusConnection bus = QDBusConnection::sessionBus();
        bus.callWithCallback(read, this, SLOT(takeScheme(QDBusVariant)));
        bus.connect({}, read.path(), read.interface(), "SettingChanged", this,
                    SLOT(takeSetting(QString, QString, QDBusVariant)));
    }

    void apply() const
    {
        const bool systemIsDark =
            m_scheme == Scheme::NoPreference ? m_startedDark : m_scheme == Scheme::Dark;
        const QPalette palette =
            paletteFor(m_theme == Theme::System ? systemIsDark : m_theme == Theme::Dark);
        QApplication::setPalette(palette);
        QToolTip::setPalette(palette);
    }

    bool m_startedDark;
    bool m_isListening = false;
    Theme m_theme = Theme::System;
    Scheme m_scheme = Scheme::NoPreference;
};

void setTheme(Theme theme)
{
    auto* keeper = qApp->findChild<ThemeKeeper*>({}, Qt::FindDirectChildrenOnly);
    (keeper != nullptr ? keeper : new ThemeKeeper)->set(theme);
}

void ensureTheme()
{
    if (qApp->findChild<ThemeKeeper*>({}, Qt::FindDirectChildrenOnly) == nullptr)
        setTheme(Theme::System);
}

} // namespace moduscope

#include "theme.moc"
