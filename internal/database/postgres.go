package database

import (
	"cmp"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
)

const (
	connectTimeout = 5 * time.Second
	// idleLife keeps a team's many quiet windows from using up the server's connections.
	idleLife = 5 * time.Second
)

// Postgres opens a PostgreSQL database by URL.
func Postgres(url string) (*gorm.DB, error) {
	settings, err := pgx.ParseConfig(url)
	if err != nil {
		// The library's message may quote the password.
		return nil, errors.New("its URL is not of the form postgres://user:password@host:5432/name, or names a file that cannot be read")
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	return open(postgres.New(postgres.Config{Conn: stdlib.OpenDB(*settings)}), 4, idleLife)
}

// Unreachable reports whether err says that a PostgreSQL server is down, full or has hung up.
func Unreachable(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The classes of exhausted resources and of shutdowns.
		if strings.HasPrefix(failure.Code, "53") || strings.HasPrefix(failure.Code, "57P") {
			return true
		}
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, talking := errors.AsType[*net.OpError](err)
	return connecting || talking || errors.Is(err, io.ErrUnexpectedEOF)
}
